// Package token splits text into the terms that are indexed and searched.
//
// The indexes of docs, ops-history and registry-browser hold its output, so a
// change to what it yields needs a new format for each.
package token

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

const (
	// maxWord is the longest word, in bytes, that is told apart from others.
	maxWord = 128
	// maxCached bounds an Analyzer's memory on text full of hashes and ids.
	maxCached = 100_000
)

// Next returns the bounds of the first word at or after from, or two equal
// numbers if there is none. A word is letters and digits, joined by underscores;
// the ends of C++ and C# belong to it. In a script that is written without
// spaces, each character is a word, however many code points it is stored in.
func Next(text string, from int) (start, end int) {
	start = from
	for start < len(text) {
		kind, size := classify(text, start)
		if kind == single {
			return start, characterEnd(text, start+size)
		} else if kind == letter {
			break
		}
		start += size
	}
	end = start
	for at := start; at < len(text); {
		if c := text[at]; c < utf8.RuneSelf {
			if alphanumeric(c) {
				end = at + 1
			} else if c != '_' {
				break
			}
			at++
			continue
		}
		kind, size := classify(text, at)
		if kind != letter {
			break
		}
		at += size
		end = at
	}
	return start, end + suffixLength(text[start:end], text[end:])
}

// suffixLength returns how much of rest belongs to the word before it: the ++ of C++, or the # of C#.
func suffixLength(word, rest string) int {
	isLetter := func(c byte) bool { return (c|0x20)-'a' < 26 }
	switch {
	case strings.HasPrefix(rest, "++"):
		return 2
	case len(word) != 1 || !isLetter(word[0]) || !strings.HasPrefix(rest, "#"):
		return 0
	case len(rest) > 1 && isLetter(rest[1]): // an anchor, as in a#top
		return 0
	}
	return 1
}

// characterEnd passes over what Unicode would compose with the code point before
// at: the vowel and final consonant of a Korean syllable, or a kana's voicing mark.
func characterEnd(text string, at int) int {
	for at < len(text) {
		r, size := utf8.DecodeRuneInString(text[at:])
		if !unicode.Is(continuing, r) {
			break
		}
		at += size
	}
	return at
}

// continuing has the code points that continue a character of a script without word spaces.
var continuing = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x102e, Hi: 0x102e, Stride: 1}, // the Myanmar vowel sign that is part of U+1026
	{Lo: 0x1160, Hi: 0x11ff, Stride: 1}, // Korean vowels and final consonants
	{Lo: 0x3099, Hi: 0x309a, Stride: 1}, // voicing marks
	{Lo: 0xff9e, Hi: 0xff9f, Stride: 1}, // half-width voicing marks
}}

type class uint8

const (
	other class = iota
	letter
	single
)

func alphanumeric(c byte) bool {
	return (c|0x20)-'a' < 26 || c-'0' < 10
}

func classify(text string, at int) (class, int) {
	if c := text[at]; alphanumeric(c) {
		return letter, 1
	} else if c < utf8.RuneSelf {
		return other, 1
	}
	r, size := utf8.DecodeRuneInString(text[at:])
	switch {
	case !unicode.In(r, unicode.L, unicode.Nd, unicode.M), unicode.Is(unicode.Variation_Selector, r):
		return other, size
	case unspaced(r):
		return single, size
	default:
		return letter, size
	}
}

// Unspaced reports whether word is a character of a script without word spaces.
// Korean counts, since its particles are joined to their words.
func Unspaced(word string) bool {
	r, _ := utf8.DecodeRuneInString(word)
	return unspaced(r)
}

func unspaced(r rune) bool {
	return r >= 0xe00 && (r == 'ー' || r == 'ｰ' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

// Fold returns word in lower case and without accents.
func Fold(word string) string {
	if len(word) > maxWord {
		word = strings.ToValidUTF8(word[:maxWord], "")
	}
	if !strings.ContainsFunc(word, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(word)
	}
	bare := strings.Map(func(r rune) rune {
		// A compatibility form can decompose into spaces and punctuation.
		if r >= 0x300 && r <= 0x36f || !unicode.In(r, unicode.L, unicode.Nd, unicode.M) && !strings.ContainsRune("_+#", r) {
			return -1
		}
		return r
	}, norm.NFKD.String(cases.Fold().String(word)))
	if bare == "" {
		return word
	}
	return strings.ToLower(norm.NFC.String(bare))
}

// Stem returns the term of a folded word: its Porter2 stem if it is all ASCII letters.
func Stem(folded string) string {
	if len(folded) < 3 || strings.ContainsFunc(folded, func(r rune) bool { return r < 'a' || r > 'z' }) {
		return folded
	}
	env := snowballstem.NewEnv(folded)
	english.Stem(env)
	return env.Current()
}

// Term is what a word is indexed under.
type Term struct {
	// Word is the folded word, and Text its stem.
	Word, Text string
	Hash       uint32
}

// Hash returns the FNV-1a hash of a term's text.
func Hash(text string) uint32 {
	hash := uint32(2166136261)
	for i := range len(text) {
		hash = (hash ^ uint32(text[i])) * 16777619
	}
	return hash
}

func newTerm(word string) Term {
	folded := Fold(word)
	text := Stem(folded)
	return Term{Word: folded, Text: text, Hash: Hash(text)}
}

// Word is an analysed word.
type Word struct {
	Term
	// Parts are the pieces of an identifier: use and effect for useEffect.
	Parts []Term
}

// Analyzer analyses words and remembers the results, since stemming is slow.
// The zero value is ready. It is not safe for concurrent use.
type Analyzer struct {
	// OnTerm, if set, hears of each term when it is worked out, so at least once.
	OnTerm func(Term)
	known  map[string]*Word
}

// Word analyses a word that [Next] found.
func (a *Analyzer) Word(text string) *Word {
	if word := a.known[text]; word != nil {
		return word
	}
	if a.known == nil || len(a.known) >= maxCached {
		a.known = map[string]*Word{}
	}
	text = strings.Clone(text) // or the key would keep its whole document alive
	word := &Word{Term: newTerm(text)}
	for _, part := range Parts(norm.NFC.String(text)) {
		word.Parts = append(word.Parts, a.Word(part).Term)
	}
	if a.OnTerm != nil {
		a.OnTerm(word.Term)
	}
	a.known[text] = word
	return word
}

// Parts splits an identifier at underscores and changes of case, and leaves
// out single characters. A plain word has no parts.
func Parts(word string) []string {
	separates := func(r rune) bool { return r == '_' || r == '+' || unicode.IsUpper(r) }
	if len(word) > maxWord || !strings.ContainsFunc(word[min(1, len(word)):], separates) {
		return nil
	}
	var parts []string
	for piece := range strings.FieldsFuncSeq(word, func(r rune) bool { return r == '_' || r == '+' }) {
		runes, start := []rune(piece), 0
		for i := 1; i <= len(runes); i++ {
			if i < len(runes) && !startsPart(runes, i) {
				continue
			}
			if part := string(runes[start:i]); i-start > 1 && len(part) < len(word) {
				parts = append(parts, part)
			}
			start = i
		}
	}
	return parts
}

func startsPart(runes []rune, i int) bool {
	if !unicode.IsUpper(runes[i]) {
		return false
	}
	if !unicode.IsUpper(runes[i-1]) {
		return true
	}
	// The last capital of HTTPServer starts a word. That of URLs or IPv6 does not.
	return i+2 < len(runes) && unicode.IsLower(runes[i+1]) && unicode.IsLower(runes[i+2])
}
