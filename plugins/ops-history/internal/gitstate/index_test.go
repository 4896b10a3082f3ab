package gitstate

import (
	"strings"
	"testing"
)

func FuzzParseIndex(f *testing.F) {
	f.Add("H 100644 e69de29 0\ta b\x00  size: 0\tflags: 20004000\nM 100644 e69de29 2\tc\x00  size: 0\tflags: 2000\n", true)
	f.Add("s 100644 e69de29 0\ta\x00", false)
	f.Fuzz(func(t *testing.T, output string, debug bool) {
		for item, value := range parseIndex(output, debug) {
			if !strings.HasPrefix(item, Index) || !strings.HasSuffix(value, "\n") {
				t.Errorf("the item %q has the value %q", item, value)
			}
		}
	})
}
