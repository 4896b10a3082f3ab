// Package bom handles the byte-order mark that some editors put at the start of a file.
package bom

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const mark = "\ufeff"

// Decode returns content without its mark. Content that is marked as UTF-16
// becomes UTF-8, and content with no mark is returned unchanged.
func Decode[T string | []byte](content T) T {
	// This cannot fail: the UTF-16 decoder writes U+FFFD for what is malformed.
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), []byte(content))
	return T(decoded)
}

// Cut splits off a UTF-8 mark, for code that edits a file in place and must write the mark back.
func Cut[T string | []byte](content T) (prefix, rest T) {
	if len(content) >= len(mark) && string(content[:len(mark)]) == mark {
		return content[:len(mark)], content[len(mark):]
	}
	return content[:0], content
}
