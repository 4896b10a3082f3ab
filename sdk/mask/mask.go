// Package mask replaces secrets with [REDACTED].
//
// It finds keys with a known shape, private-key blocks, passwords in URLs and
// on command lines, authorization headers and cookies, and values that are given
// to a name such as API_TOKEN or "password". References ($VAR, ${VAR}, env.TOKEN),
// placeholders and code are left alone. A secret with neither a known shape nor
// a telling name is not found.
//
// Masking keeps the number of lines, and masking twice changes nothing more.
package mask

import (
	"strings"

	"plugdeck/internal/rawjson"
)

// Marker is what stands in for a secret.
const Marker = "[REDACTED]"

// Text returns text with its secrets masked.
func Text(text string) string {
	// Masking one secret can show the scanner a name that the secret had hidden.
	for {
		masked := once(text)
		if masked == text {
			return text
		}
		text = masked
	}
}

func once(text string) string {
	var out strings.Builder
	done := 0
	for secret := range secrets(text) {
		out.WriteString(text[done:secret.start])
		out.WriteString(Marker)
		done = secret.end
	}
	if done == 0 {
		return text
	}
	out.WriteString(text[done:])
	return out.String()
}

// Value masks value as the value of name, such as a variable or a header.
func Value(name, value string) string {
	if k := kindOf(name); k != ordinary && k.fits(name, value, quoted) {
		return Marker
	}
	return Text(value)
}

// SecretName reports whether a variable, header or field with this name
// evidently holds a secret, as GITHUB_TOKEN does and MAX_TOKENS does not.
func SecretName(name string) bool {
	return kindOf(name) > possible
}

// JSON masks the strings of a JSON document and keeps every other byte. What
// is not JSON is masked as text.
func JSON(document []byte) []byte {
	masked, err := rawjson.MapStrings(document, new(jsonStrings).mask)
	if err != nil {
		return []byte(Text(string(document)))
	}
	return masked
}

// jsonStrings remembers the earlier strings of a document that can say what a later one is.
type jsonStrings struct {
	// last is the string just before, and label is the value of this object's "name".
	last, label string
}

// mask masks the next string.
func (s *jsonStrings) mask(text string, at rawjson.Place) string {
	name := s.last
	container := at.Container
	position := at.Position
	s.last = text
	isValue := container == '{' && position%2 == 1
	if isValue && name == "name" {
		s.label = text
	} else if position == 0 && container == '{' {
		s.label = ""
	}
	followsFlag := container == '[' && position > 0 && strings.HasPrefix(name, "--") && !strings.Contains(name, "=")
	switch {
	case isValue && name == "value" && position > 1:
		return Value(s.label, text)
	case isValue, followsFlag && !strings.HasPrefix(text, "-"):
		return Value(name, text)
	}
	return Text(text)
}
