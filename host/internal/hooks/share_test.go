package hooks

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"plugdeck/proto"
)

func TestShareFitsTheCapAndStarvesNobody(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	letters := []string{"a", "é", "語", "😀", "z"}
	for range 300 {
		texts := make([]string, 1+random.IntN(len(letters)))
		whole := -len(separator)
		for i := range texts {
			texts[i] = strings.Repeat(letters[i], 1+random.IntN([]int{10, 3000, 12000}[random.IntN(3)]))
			whole += proto.Characters([]byte(texts[i])) + len(separator)
		}
		got := share(texts)
		if proto.Characters([]byte(got)) > MaxContext || !utf8.ValidString(got) || whole <= MaxContext && got != strings.Join(texts, separator) {
			t.Fatalf("%d characters became %d", whole, proto.Characters([]byte(got)))
		}
		for i, part := range strings.Split(got, separator) {
			if part != texts[i] && proto.Characters([]byte(part)) < MaxContext/len(texts)-5 {
				t.Fatalf("text %d of %d was cut to %d characters", i, len(texts), proto.Characters([]byte(part)))
			}
		}
	}
}
