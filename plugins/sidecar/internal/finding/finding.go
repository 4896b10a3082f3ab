// Package finding names, orders and applies findings.
package finding

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar"
)

// NewID makes an id of what identifies a fault.
func NewID(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:6])
}

// Sort puts the most severe findings first, then goes by file and line.
func Sort(findings []sidecar.Finding) { slices.SortFunc(findings, compare) }

func compare(a, b sidecar.Finding) int {
	order := []sidecar.Severity{sidecar.High, sidecar.Medium, sidecar.Low}
	return cmp.Or(
		cmp.Compare(slices.Index(order, a.Severity), slices.Index(order, b.Severity)),
		cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.ID, b.ID))
}

// Apply returns source with the edits made. They must lie in it and not overlap.
func Apply(source string, edits []sidecar.Edit) (string, error) {
	var out strings.Builder
	done := 0
	for _, edit := range slices.SortedStableFunc(slices.Values(edits), func(a, b sidecar.Edit) int { return a.Start - b.Start }) {
		if edit.Start < done || edit.End < edit.Start || edit.End > len(source) {
			return "", errors.New("the edits overlap, or lie outside the file")
		}
		out.WriteString(source[done:edit.Start] + edit.Text)
		done = edit.End
	}
	return out.String() + source[done:], nil
}
