// Package draft takes a file through a browser's text area and back. The text
// that goes out has no secrets, no byte-order mark and only \n for line ends;
// the text that comes back gets all three again.
package draft

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"plugdeck/internal/bom"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/markdown"
	"plugdeck/sdk/mask"
)

// MaxFile is the size of the largest file that a page edits.
const MaxFile = 1 << 20

// Draft is a file as an editor shows it.
type Draft struct {
	Text string
	// Revision names the content that Text was made from.
	Revision string
}

// Open refuses content that a text area could not give back as it is.
func Open(content []byte) (Draft, error) {
	if err := Check(string(content)); err != nil {
		return Draft{}, err
	}
	return Draft{Show(string(content)), Revision(content)}, nil
}

// Check says why text cannot be edited in a page.
func Check(text string) error {
	switch {
	case len(text) > MaxFile:
		return fmt.Errorf("it has %d KiB, and a page edits at most %d: use your own editor", (len(text)+1023)>>10, MaxFile>>10)
	case !utf8.ValidString(text) || strings.Contains(text, "\x00"):
		return errors.New("it is not UTF-8 text: save it as UTF-8 in your own editor")
	}
	return nil
}

// Revision is the same for a missing file and an empty one.
func Revision(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:16])
}

// Show returns text as a field shows it.
func Show(text string) string {
	return mask.Text(markdown.NormalizeNewlines(bom.Decode(text)))
}

// Merge returns original with the changes that edited makes to [Show] of it.
// A line that was not changed keeps its bytes.
func Merge(original, edited string) (string, error) { return merge(original, edited, mask.Restore) }

// MergeProse is [Merge] for a document, which may have the mask's marker as text.
func MergeProse(original, edited string) (string, error) {
	return merge(original, edited, mask.RestoreProse)
}

func merge(original, edited string, restore func(edited, original string) (string, error)) (string, error) {
	if err := errors.Join(Check(original), Check(edited)); err != nil {
		return "", err
	}
	mark, body := bom.Cut(original)
	before := markdown.NormalizeNewlines(body)
	after, err := restore(markdown.NormalizeNewlines(edited), before)
	if err != nil {
		return "", err
	}
	return mark + withLineEnds(body, before, after), nil
}

var lineEnd = lazy.Regexp(`\r\n?|\n`)

// withLineEnds applies to body the changes from before, its plain form, to after.
func withLineEnds(body, before, after string) string {
	if body == before {
		return after
	}
	end, lines := "\n", strings.Count(before, "\n") // new lines end as most do
	if 2*strings.Count(body, "\r\n") >= lines {
		end = "\r\n"
	} else if 2*strings.Count(body, "\n") < lines {
		end = "\r"
	}
	done := 0 // of before; body is what is left
	take := func(upTo int) (taken string) {
		at := 0
		for ; done < upTo; done, at = done+1, at+1 {
			if strings.HasPrefix(body[at:], "\r\n") {
				at++
			}
		}
		taken, body = body[:at], body[at:]
		return taken
	}
	var out strings.Builder
	for _, change := range udiff.Lines(before, after) {
		out.WriteString(take(change.Start))
		ends := lineEnd().FindAllString(take(change.End), -1) // a changed line keeps its own
		for line := range strings.Lines(change.New) {
			text, ended := strings.CutSuffix(line, "\n")
			out.WriteString(text)
			if ended && len(ends) > 0 {
				out.WriteString(ends[0])
				ends = ends[1:]
			} else if ended {
				out.WriteString(end)
			}
		}
	}
	if merged := out.String() + body; markdown.NormalizeNewlines(merged) == after {
		return merged
	}
	return strings.ReplaceAll(after, "\n", end) // a lone \r came to stand before a \n
}
