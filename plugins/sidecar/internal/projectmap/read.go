package projectmap

import (
	"strings"
	"time"

	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/markdown"
)

// Outline is a map as its file gives it.
type Outline struct {
	Type, Summary, Model string
	Generated            time.Time
	Rows                 []Row
	EntryPoints          []string
}

// Row is a folder. Name is its Path less that of the row that it stands under.
type Row struct {
	Path, Name, Annotation, Entry string
	Depth                         int
}

var (
	bullet = lazy.Regexp("^\\s*[-*] `(.+?)`(?: [—–-]+ ?(.*?))?(?: \\*\\*\\[entry: (.*)\\]\\*\\*)?$")
	footer = lazy.Regexp(`^Model: (.*) \| Tokens: \d+$`)
)

// Read parses project-map.md, and passes over lines that it does not know.
func Read(text string) (outline Outline) {
	var above []string
	inEntries := false
	for line := range strings.Lines(markdown.NormalizeNewlines(text)) {
		line = strings.TrimRight(line, " \t\r\n")
		if stamp, ok := strings.CutPrefix(line, "> Generated: "); ok {
			outline.Generated, _ = time.Parse(time.RFC3339, stamp) // unknown is the zero time
		} else if quote, ok := strings.CutPrefix(line, "> "); ok && outline.Type == "" {
			outline.Type, outline.Summary, _ = strings.Cut(quote, " — ")
		} else if strings.HasPrefix(line, "## ") {
			inEntries = strings.EqualFold(line, "## Entry Points")
		} else if parts := footer().FindStringSubmatch(line); parts != nil && parts[1] != "none" {
			outline.Model = parts[1]
		} else if parts := bullet().FindStringSubmatch(line); parts != nil && inEntries {
			outline.EntryPoints = append(outline.EntryPoints, parts[1])
		} else if parts != nil {
			row := Row{Path: parts[1], Name: parts[1], Annotation: parts[2], Entry: parts[3]}
			for len(above) > 0 && !strings.HasPrefix(row.Path, above[len(above)-1]) {
				above = above[:len(above)-1]
			}
			if row.Depth = len(above); row.Depth > 0 {
				row.Name = strings.TrimPrefix(row.Path, above[row.Depth-1])
			}
			outline.Rows = append(outline.Rows, row)
			above = append(above, strings.TrimSuffix(row.Path, "/")+"/")
		}
	}
	return outline
}
