package proto

import (
	"math/rand/v2"
	"regexp"
	"testing"
)

func TestAMatcherIsARegularExpressionForTheWholeName(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func(parts ...string) (joined string) {
		for range 1 + random.IntN(4) {
			joined += parts[random.IntN(len(parts))]
		}
		return joined
	}
	for range 2000 {
		matcher := text("Edit", "Multi", "|", "|", ".*", "?", "(")
		tool := text("Edit", "Multi", "", "")
		want, _ := regexp.MatchString("^(?:"+matcher+")$", tool)
		if got := (&Hook{Event: "Stop", Matcher: matcher}).Matches("Stop", tool); got != want {
			t.Fatalf("%q matches %q: got %t", matcher, tool, got)
		}
	}
}
