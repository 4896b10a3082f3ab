// Package encode writes results as JSON, and knows how much room text takes there.
package encode

import (
	"strings"
	"unicode/utf8"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// JSON is encoding/json's Marshal, except that nil is [] or {} and that <, >
// and & stay as they are.
func JSON(value any) ([]byte, error) {
	return jsonv2.Marshal(value, jsonv1.DefaultOptionsV1(),
		jsonv2.FormatNilSliceAsNull(false), jsonv2.FormatNilMapAsNull(false), jsontext.EscapeForHTML(false))
}

// Prefix returns how many bytes of text fit in size characters of a JSON string.
// It stops at a line end if one is near.
func Prefix(text string, size int) int {
	for i, r := range text {
		size -= encodedSize(r)
		if size < 0 {
			if end := strings.LastIndexByte(text[:i], '\n') + 1; end > i*3/4 {
				return end
			}
			return i
		}
	}
	return len(text)
}

// encodedSize is the most UTF-16 units that r takes in a JSON string.
func encodedSize(r rune) int {
	switch {
	case r == '"', r == '\\', r == '\n', r == '\r', r == '\t', r > 0xffff:
		return 2
	case r < ' ', r == '\u2028', r == '\u2029', r == utf8.RuneError:
		return 6
	default:
		return 1
	}
}
