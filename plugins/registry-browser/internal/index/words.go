package index

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"plugdeck/plugins/internal/token"
)

// maxQueryWords is how many words of a query count.
const maxQueryWords = 12

var (
	dottedJS   = regexp.MustCompile(`(?i)\w+\.js\b`)
	separators = strings.NewReplacer("_", " ", "+", " ", "#", " ")
)

// words splits text into folded words. Unlike in a document, an underscore or a plus sign only separates.
func words(text string) (found []string) {
	text = separators.Replace(text)
	for start, end := token.Next(text, 0); start < end; start, end = token.Next(text, end) {
		found = append(found, token.Fold(text[start:end]))
	}
	return found
}

// terms returns the distinct stems of text. A word such as pdf2text also gives its
// parts, and Next.js also gives nextjs.
func terms(text string) []string {
	var stems []string
	for _, word := range words(text + " " + strings.ReplaceAll(strings.Join(dottedJS.FindAllString(text, -1), " "), ".", "")) {
		stems = append(stems, token.Stem(word))
		for part := range strings.FieldsFuncSeq(word, unicode.IsDigit) {
			if part != word && len(part) > 2 {
				stems = append(stems, token.Stem(part))
			}
		}
	}
	slices.Sort(stems)
	return slices.Compact(stems)
}

// Keywords returns the words of a query that tell servers apart, or all of them if none does.
func Keywords(query string) []string {
	var all, significant []string
	noise := strings.NewReplacer("io.github.", "", "https://github.com/", "", "https://", "", "npx -y ", "")
	for _, word := range words(noise.Replace(strings.ToLower(query))) {
		if slices.Contains(all, word) {
			continue
		}
		all = append(all, word)
		if !filler(word) {
			significant = append(significant, word)
		}
	}
	if len(significant) == 0 {
		significant = all
	}
	return significant[:min(len(significant), maxQueryWords)]
}

func filler(word string) bool {
	switch word {
	case "mcp", "server", "servers", "plugin", "a", "an", "the", "for", "to", "of", "in", "on", "with", "from", "and", "or",
		"i", "me", "my", "is", "it", "that", "which", "can", "do", "how", "want", "need", "lets", "some", "something", "s":
		return true
	}
	return false
}
