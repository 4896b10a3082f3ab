package sdk

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"plugdeck/proto"
	"plugdeck/sdk/internal/encode"
)

func fits(t *testing.T, page any) {
	t.Helper()
	if encoded, _ := encode.JSON(page); proto.Characters(encoded) > proto.MaxResult {
		t.Fatalf("a page has %d characters", proto.Characters(encoded))
	}
}

func TestPagesFitAndAddUpToTheWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(19, 20))
	pieces := []string{"word ", "\n", "\"", "\x01", "😀", "é"}
	for range 30 {
		var rows, gotRows []string
		for range random.IntN(200) {
			rows = append(rows, strings.Repeat(pieces[random.IntN(len(pieces))], random.IntN(1500)))
		}
		limit := random.IntN(3) * 20
		for cursor, first := "", true; first || cursor != ""; first = false {
			page, next, err := Paginate(rows, cursor, limit)
			fits(t, page)
			if err != nil || limit > 0 && len(page) > limit {
				t.Fatalf("%d rows (%v)", len(page), err)
			}
			gotRows, cursor = append(gotRows, page...), next
		}
		text, gotText := strings.Join(rows, ""), ""
		for cursor, first := "", true; first || cursor != ""; first = false {
			page, next, err := PaginateText(text, cursor)
			fits(t, page)
			if err != nil || page != strings.ToValidUTF8(page, "") {
				t.Fatalf("a page is torn (%v)", err)
			}
			gotText, cursor = gotText+page, next
		}
		if !slices.Equal(gotRows, rows) || gotText != text {
			t.Fatal("the pages are not the whole")
		}
	}
}

func TestAMadeUpCursorIsRefused(t *testing.T) {
	for _, cursor := range []string{"x", "-1"} {
		if _, _, err := Paginate([]int{1}, cursor, 0); err == nil || !strings.Contains(err.Error(), "cursor") {
			t.Errorf("%q: %v", cursor, err)
		}
	}
}
