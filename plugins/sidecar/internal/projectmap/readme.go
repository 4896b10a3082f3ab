package projectmap

import (
	"html"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/markdown"
	"plugdeck/sdk/mask"
)

var (
	decoration   = lazy.Regexp(`!\[[^\]]*\]\([^)]*\)|<[^>]*>|\*\*|\]\([^)]*\)|\]\[[^\]]*\]|\[`)
	paragraphTag = lazy.Regexp(`(?i)</?(p|div|h\d)\b[^>]*>`)
	link         = lazy.Regexp(`(?is)<a\s.*?</a>|\[[^\]]*\]\([^)]*\)`)
	introduction = lazy.Regexp(`(?i)overview|about|introduction|what is|purpose`)
	// scaffold matches the opening of a README that a project generator wrote.
	scaffold = lazy.Regexp(`(?i)bootstrapped with|template for a new|template should help|website is built (using|with)`)
	// notOwn matches what a sponsor has put there, a greeting, and a rule.
	notOwn = lazy.Regexp(`(?i)\bsponsor|^welcome\b|\b(should|must)\b`)
	// aboutItself matches a sentence whose subject is the text and not the code, as a placeholder's is.
	aboutItself = lazy.Regexp(`(?i)^\W*(this (doc|document|guide|page|readme|tutorial)\b|` +
		`(\w+\W+){0,3}description( (goes )?here| of (the|your) (project|package))?\W*$)`)
	htmlComment = lazy.Regexp(`(?s)<!--.*?-->`)
	// toReader matches a sentence that instructs its reader, or speaks of its authors.
	toReader = lazy.Regexp(`(?i)\b(you|your|we|our|please)\b|^\W*(to|run|install|see|note|if|first|make sure|before|for more)\b`)
	// definition matches a sentence that opens as a definition does, and defined one that defines something by its name.
	definition = lazy.Regexp(`^\W*(An?|The|This)\s`)
	defined    = lazy.Regexp(`^\W*([A-Z][\w.-]* ){1,3}is (an?|the) `)
)

// opening returns the sentence with which a README introduces its subject, which goes by the names given:
// the first that opens with such a name, or else the first that describes something and names nothing else.
func opening(source string, names []string) (described string) {
	doc := markdown.Parse(mask.Text(htmlComment().ReplaceAllString(source, "")))
	names = append(slices.Clone(names), titleOf(source))
	for i, paragraph := range introductory(doc, names) {
		sentence := wholeSentence(strings.TrimSuffix(paragraph, ":"))
		words := strings.Fields(sentence)
		start := strings.Join(words[:min(len(words), 3)], " ")
		isNamed := namesAny(start, names) && !toReader().MatchString(start)
		switch {
		case i == 0 && scaffold().MatchString(sentence):
			return ""
		case notOwn().MatchString(sentence), aboutItself().MatchString(sentence):
		case isNamed && (described == "" || i < maxIntroductory && defined().MatchString(sentence)):
			return sentence
		case described != "", i >= maxIntroductory, strings.HasSuffix(paragraph, sentence+":"):
		case definition().MatchString(sentence), !toReader().MatchString(sentence) && !defined().MatchString(sentence):
			described = sentence
		}
	}
	return described
}

// maxIntroductory is how many paragraphs may describe the subject without its name. A definition by name among them is preferred.
const maxIntroductory = 3

// introductory returns the paragraphs under a README's title that are sentences rather than
// badges or links. What stands under a later heading is as a rule about something else.
func introductory(doc *markdown.Document, names []string) (paragraphs []string) {
	// The items of a table of contents may be many, and the introduction comes after them.
	blocks := slices.DeleteFunc(slices.Clone(doc.Blocks), func(block *markdown.Block) bool { return block.Item })
	for _, block := range blocks[:min(len(blocks), 20)] {
		raw, heading := strings.TrimSpace(doc.Source[block.Start:block.End]), ""
		if len(block.Headings) > 0 {
			heading = block.Headings[len(block.Headings)-1]
		}
		isUnderTitle := heading == "" || heading == doc.Headings[0] || len(block.Headings) == 1 && namesAny(heading, names)
		isIntroduction := (isUnderTitle || introduction().MatchString(heading)) && !notOwn().MatchString(strings.TrimPrefix(heading, "Welcome"))
		if !isIntroduction || block.Fenced || slices.Contains(doc.Headings, raw) {
			continue
		}
		for _, paragraph := range paragraphTag().Split(raw, -1) {
			text := plainText(paragraph)
			isMostlyLinks := len(strings.Fields(plainText(link().ReplaceAllString(paragraph, "")))) < 3
			if len(strings.Fields(text)) >= 4 && !isMostlyLinks && !strings.ContainsAny(text, "|•·") && !strings.HasPrefix(text, "!") {
				paragraphs = append(paragraphs, text)
			}
		}
	}
	return paragraphs
}

// namesAny reports whether a text has one of some names, or opens with the start of one, as Shop does for shop-server.
func namesAny(text string, names []string) bool {
	squeeze := func(text string) string { return strings.ReplaceAll(plain(text), " ", "") }
	first, _, _ := strings.Cut(text, " ")
	return slices.ContainsFunc(names, func(name string) bool {
		isStart := len(first) > len("This") && strings.HasPrefix(squeeze(name), squeeze(first))
		return name != "" && strings.Contains(squeeze(text), squeeze(name)) || isStart
	})
}

func plainText(marked string) string {
	return strings.TrimSpace(html.UnescapeString(decoration().ReplaceAllString(strings.ReplaceAll(marked, "<br", " <br"), "")))
}
