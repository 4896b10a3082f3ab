package projectmap

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"plugdeck/internal/bom"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/markdown"
	"plugdeck/sdk/fit"
)

// Heading opens every map.
const Heading = "# Project Map"

// Stamp says when and how a map's content came about.
type Stamp struct {
	Time   time.Time `json:"time"`
	Model  string    `json:"model"`
	Tokens int64     `json:"tokens"`
}

// Render returns project-map.md.
func (m *Map) Render(stamp Stamp) string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s\n> %s — %s\n> Generated: %s\n\n## Structure\n\n", Heading, m.Type, m.Folders[0].Annotation,
		stamp.Time.UTC().Format(time.RFC3339))
	var above []string
	for _, f := range m.Rows() {
		for len(above) > 0 && !strings.HasPrefix(f.Path, above[len(above)-1]) {
			above = above[:len(above)-1]
		}
		fmt.Fprintf(&out, "%s- `%s/` — %s", strings.Repeat("  ", len(above)), fit.Line(f.Path, 500), f.Annotation)
		if f.Entry != "" {
			fmt.Fprintf(&out, " **[entry: %s]**", f.Entry)
		}
		out.WriteString("\n")
		above = append(above, f.Path+"/")
	}
	if len(m.EntryPoints) > 0 {
		out.WriteString("\n## Entry Points\n\n")
	}
	for _, file := range m.EntryPoints {
		fmt.Fprintf(&out, "- `%s`\n", fit.Line(file, 500))
	}
	fmt.Fprintf(&out, "\n---\nModel: %s | Tokens: %d\n", cmp.Or(stamp.Model, "none"), stamp.Tokens)
	return out.String()
}

var stampLines = lazy.Regexp(`(?m)^(> Generated: .*|Model: .* \| Tokens: \d+)$`)

// Content returns a map without its stamp, for comparing. ok is false for a
// text that neither we nor cmdop-claude generated.
func Content(text string) (content string, ok bool) {
	text = strings.TrimSpace(markdown.NormalizeNewlines(bom.Decode(text)))
	return stampLines().ReplaceAllString(text, ""), strings.HasPrefix(text, Heading) && strings.Contains(text, "\n> Generated: ")
}
