package index

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

// maxQueryWords is how many words of a query count.
const maxQueryWords = 12

var dottedJS = regexp.MustCompile(`(?i)\w+\.js\b`)

// words splits text into lower-case words without accents. Scripts that have
// no spaces give a word for each character.
func words(text string) []string {
	var spaced strings.Builder
	for _, r := range norm.NFKD.String(strings.ToLower(text)) {
		switch {
		case unicode.Is(unicode.Mn, r):
		case r > unicode.MaxASCII && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai):
			spaced.WriteString(" " + string(r) + " ")
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			spaced.WriteRune(r)
		default:
			spaced.WriteByte(' ')
		}
	}
	return strings.Fields(spaced.String())
}

func stem(word string) string {
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

// terms returns the distinct stems of text. A word such as pdf2text also gives its
// parts, and Next.js also gives nextjs.
func terms(text string) []string {
	var stems []string
	for _, word := range words(text + " " + strings.ReplaceAll(strings.Join(dottedJS.FindAllString(text, -1), " "), ".", "")) {
		stems = append(stems, stem(word))
		for part := range strings.FieldsFuncSeq(word, unicode.IsDigit) {
			if part != word && len(part) > 2 {
				stems = append(stems, stem(part))
			}
		}
	}
	slices.Sort(stems)
	return slices.Compact(stems)
}

// Keywords returns the words of a query that tell servers apart, or all of them if none does.
func Keywords(query string) []string {
	var all, telling []string
	noise := strings.NewReplacer("io.github.", "", "https://github.com/", "", "https://", "", "npx -y ", "")
	for _, word := range words(noise.Replace(strings.ToLower(query))) {
		if slices.Contains(all, word) {
			continue
		}
		if all = append(all, word); !filler(word) {
			telling = append(telling, word)
		}
	}
	if len(telling) == 0 {
		telling = all
	}
	return telling[:min(len(telling), maxQueryWords)]
}

func filler(word string) bool {
	switch word {
	case "mcp", "server", "servers", "plugin", "a", "an", "the", "for", "to", "of", "in", "on", "with", "from", "and", "or",
		"i", "me", "my", "is", "it", "that", "which", "can", "do", "how", "want", "need", "lets", "some", "something", "s":
		return true
	}
	return false
}
