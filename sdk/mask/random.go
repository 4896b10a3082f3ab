package mask

import "strings"

// followers lists, for each letter from a to z, the letters that often come next in English words and in identifiers.
var followers = [26]string{
	"bcdfgiklmnprstuvwxy", "aeijlorsuy", "acehiklorstu", "adeilorsuy", "abcdefgilmnopqrstvwxy", "aefilortuy", "aehilnorsu", "aeiortu",
	"abcdefgklmnoprstvxz", "es", "aeins", "adefilostuy", "abeimopsu", "acdefgiklnopstuvy", "abcdefgiklmnoprstuvw", "aeiloprstuy", "u",
	"acdefgiklmnorstuvwy", "acehiklmnoprstuvwy", "acdefhilmoprstuwy", "abcdefgilmnprst", "aei", "aehinorsw", "aceipt", "ilnoprst", "e",
}

// These are values of randomness.
const (
	// likelyRandom is reached by few names and labels, and by nearly all random strings of 12 characters.
	likelyRandom = 9
	// surelyRandom is reached by few expressions either.
	surelyRandom = 16
)

// readsAsWords reports whether text reads as words, as names and labels do, and not as something random.
func readsAsWords(text string) bool {
	score := randomness(text)
	return score < likelyRandom || score < surelyRandom && !some(text, isDigit) && wordShare(text) >= 0.7
}

// readsAsCode is [readsAsWords] for text with the structure of an expression or a template, whose punctuation adds to the score.
func readsAsCode(text string) bool {
	score := randomness(text)
	return score < min(surelyRandom, max(likelyRandom, len(text)/2)) || score < 2*surelyRandom && wordShare(text) >= 0.55
}

// wordShare returns how much of text, apart from the punctuation of code, is in words of three letters or more.
func wordShare(text string) float64 {
	inWords, counted := 0, 0
	for at := 0; at < len(text); {
		end := at + 1
		for isLetter(text[at]) && end < len(text) && isLower(text[end]) && oftenFollows(text[end-1], text[end]) {
			end++
		}
		if end-at >= 3 {
			inWords += end - at
		}
		if strings.IndexByte(`_.,:/()[]{}" `, text[at]) < 0 {
			counted += end - at
		}
		at = end
	}
	return float64(inWords) / float64(max(counted, 1))
}

func oftenFollows(before, letter byte) bool {
	const small = 'a' - 'A'
	return strings.IndexByte(followers[before|small-'a'], letter|small) >= 0
}

// randomness scores the stretch of text that is least like words. Each character
// adds to the score if it would be surprising there, and otherwise takes from it.
func randomness(text string) int {
	highest, score := 0, 0
	for i := 1; i < len(text); i++ {
		score = max(score+surprise(text, i), 0)
		highest = max(highest, score)
	}
	return highest
}

// surprise scores text[i] by what comes before it.
func surprise(text string, i int) int {
	before, c := text[i-1], text[i]
	switch {
	case isLetter(before) && isLetter(c):
		return letterSurprise(text, i)
	case isDigit(before) && isDigit(c):
		return 1
	case isAlnum(before) && isAlnum(c):
		return 2
	case isSeparator(c) && i > 1 && isAlnum(before) && isAlnum(text[i-2]):
		return -1
	case isSymbol(c) && before == ':', isSymbol(before) && c == ':':
		return 2
	case isSeparator(c) || isSeparator(before):
		return 0
	case isAlnum(c):
		return 1
	}
	return 2
}

func letterSurprise(text string, i int) int {
	before, c := text[i-1], text[i]
	startsWord := isLower(before) && isUpper(c)
	switch {
	case startsWord && (i < 2 || !isLower(text[i-2])): // The word before it has two letters at most.
		return 4
	case startsWord:
		return 2
	case isUpper(before) && isLower(c) && i > 1 && isUpper(text[i-2]):
		return 3
	case !oftenFollows(before, c):
		return 3
	case isUpper(c) && some(text[max(0, i-4):min(i+4, len(text))], isLower): // Capitals among small letters tell nothing.
		return 0
	}
	return -1
}

func isSymbol(c byte) bool { return !isAlnum(c) && !isSeparator(c) }

// isSeparator reports whether c stands between words. The bytes of other scripts count, since no generator makes them.
func isSeparator(c byte) bool {
	return c <= ' ' || c >= 0x80 || strings.IndexByte("_-./:", c) >= 0
}
