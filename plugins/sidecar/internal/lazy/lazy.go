// Package lazy puts off work until it is needed, and does it once. The plugin
// starts on every prompt, and the prompt hook needs none of it.
package lazy

import (
	"regexp"
	"strings"
	"sync"
)

// Regexp compiles expr when it is first used.
func Regexp(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// Set returns a test for being one of the words, which spaces separate.
func Set(words string) func(string) bool {
	set := sync.OnceValue(func() map[string]bool {
		set := map[string]bool{}
		for word := range strings.FieldsSeq(words) {
			set[word] = true
		}
		return set
	})
	return func(word string) bool { return set()[word] }
}

// Memo remembers what compute returns for each key. It is for one goroutine.
func Memo[K comparable, V any](compute func(K) V) func(K) V {
	known := map[K]V{}
	return func(key K) V {
		value, ok := known[key]
		if !ok {
			value = compute(key)
			known[key] = value
		}
		return value
	}
}
