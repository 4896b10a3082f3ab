package archive

import (
	"net/url"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const (
	// stampLayout is the local time in a mission's name.
	stampLayout = "2006-01-02-15-04-05"
	maxSlug     = 50
	// maxSlugBytes and maxStreamName keep a stream file's name within 255 bytes.
	maxSlugBytes  = 150
	maxStreamName = 50

	stopWords = "a about above after among amongst an and are at be been before being below between but by can could did do does during " +
		"for from had has have help how i in into is me my of on or our please should that the these this those through to up us we " +
		"what when where which who why will with within without would you your"
)

func words(text string) []string {
	return strings.FieldsFunc(norm.NFC.String(strings.ToLower(text)), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) && r != '_'
	})
}

// Subject returns the first six words of text that say something.
func Subject(text string) string {
	const most, enough = 6, 4096
	all := words(strings.ToValidUTF8(text[:min(len(text), enough)], ""))
	stop := strings.Fields(stopWords)
	significant := slices.DeleteFunc(slices.Clone(all), func(word string) bool { return len([]rune(word)) < 2 || slices.Contains(stop, word) })
	if len(significant) == 0 {
		significant = all
	}
	subject := []rune(strings.Join(significant[:min(len(significant), most)], " "))
	return string(subject[:min(len(subject), 2*maxSlug)])
}

// Slug returns a subject as part of a file name.
func Slug(subject string) string {
	slug := []rune(strings.Join(words(subject), "-"))
	if len(slug) > maxSlug {
		slug = slug[:maxSlug]
		for i := len(slug) - 1; i > maxSlug/2; i-- {
			if slug[i] == '-' {
				slug = slug[:i]
				break
			}
		}
	}
	text := string(slug)
	if text = strings.TrimRight(strings.ToValidUTF8(text[:min(len(text), maxSlugBytes)], ""), "-"); text == "" {
		return "untitled"
	}
	return text
}

// topicKey is what two wordings of one topic have in common.
func topicKey(topic string) string {
	return strings.TrimRight(strings.Join(strings.Fields(norm.NFC.String(strings.ToLower(topic))), " "), " .?!")
}

// fileName returns provider or provider:model as part of a file name. No two give the same.
func fileName(provider string) string {
	return strings.ReplaceAll(strings.ReplaceAll(url.QueryEscape(provider), "+", "%20"), "%3A", "+")
}

func providerOf(name string) string {
	provider, _ := url.PathUnescape(strings.ReplaceAll(name, "+", ":")) // a stranger's file name gives ""
	return provider
}
