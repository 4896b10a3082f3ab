// Package rawjson writes JSON that people read, and changes the strings of a document in place.
package rawjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// Encode returns a value of one of our own types, which always encodes, with a final
// line break. <, > and & stay as they are. Without an indent, it is on one line.
func Encode(indent string, value any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	_ = encoder.Encode(value)
	return text.Bytes()
}

// Place is where a string stands: in an object or an array, after so many keys and values.
type Place struct {
	Container jsontext.Kind
	Position  int64
}

// IsKey reports whether the string is the key of an object's member.
func (p Place) IsKey() bool { return p.Container == '{' && p.Position%2 == 0 }

// MapStrings replaces each string of a document, keys included, with what change returns. It keeps every other byte.
func MapStrings(document []byte, change func(text string, at Place) string) ([]byte, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(document), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var out []byte
	done := 0
	for {
		container, position := decoder.StackIndex(decoder.StackDepth())
		if decoder.PeekKind() != '"' {
			if _, err := decoder.ReadToken(); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return nil, err
			}
			continue
		}
		raw, err := decoder.ReadValue()
		if err != nil {
			return nil, err
		}
		unquoted, _ := jsontext.AppendUnquote(nil, raw) // It fails only to say that it replaced invalid UTF-8.
		text := string(unquoted)
		if changed := change(text, Place{container, position}); changed != text {
			end := int(decoder.InputOffset())
			out, _ = jsontext.AppendQuote(append(out, document[done:end-len(raw)]...), changed)
			done = end
		}
	}
	if out == nil {
		return document, nil
	}
	return append(out, document[done:]...), nil
}
