package hooks

import (
	"slices"
	"strings"
	"unicode/utf16"

	"plugdeck/proto"
)

const (
	// MaxContext is Claude Code's cap, in UTF-16 units. Past it the model sees only a preview.
	MaxContext = 10_000
	separator  = "\n\n"
)

// share joins texts within MaxContext. The short ones stay whole, and the long
// ones get equal parts of the rest.
func share(texts []string) string {
	var parts []string
	var sizes []int
	for _, text := range texts {
		if text = clean(text); text != "" {
			parts, sizes = append(parts, text), append(sizes, proto.Characters([]byte(text)))
		}
	}
	slices.Sort(sizes)
	room, each := MaxContext-len(separator)*(len(parts)-1), MaxContext
	for i, size := range sizes {
		if each = room / (len(sizes) - i); size > each {
			break
		}
		room -= size
	}
	for i, part := range parts {
		parts[i] = cut(part, each)
	}
	return strings.Join(parts, separator)
}

func cut(text string, limit int) string {
	if proto.Characters([]byte(text)) <= limit {
		return text
	}
	size := 0
	for i, r := range text {
		size += utf16.RuneLen(r)
		if size >= limit {
			return text[:i] + "…"
		}
	}
	return text
}
