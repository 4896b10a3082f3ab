package query

import "strings"

// IsStopWord reports whether a word only holds an English sentence together. The
// single letters and stubs are what an apostrophe leaves: what's, don't.
func IsStopWord(word string) bool {
	switch strings.ToLower(word) {
	case "a", "an", "the", "this", "that", "these", "those", "there", "any", "some", "such",
		"i", "me", "my", "we", "our", "you", "your", "it", "its", "they", "them", "their",
		"am", "is", "are", "was", "were", "be", "been", "being", "do", "does", "did", "has", "have", "had",
		"can", "could", "may", "might", "must", "shall", "should", "will", "would",
		"what", "which", "who", "whom", "whose", "when", "where", "why", "how",
		"about", "as", "at", "by", "for", "from", "in", "into", "of", "on", "to", "with",
		"and", "or", "not", "but", "if", "so", "than", "then",
		"s", "t", "ll", "ve", "don", "doesn", "didn", "isn", "aren":
		return true
	}
	return false
}
