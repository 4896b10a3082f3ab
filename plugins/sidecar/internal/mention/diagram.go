package mention

import (
	"path"
	"strings"
	"unicode/utf8"

	"plugdeck/plugins/sidecar/internal/lazy"
)

// entry is a line of a tree diagram: its branches, one name, and perhaps a remark.
var entry = lazy.Regexp("^((?:[\\s\u00a0│├└─┬┃┣┗━|]|[+`\\\\|]-+|[-*] )*)([^\\s#│├└─|]+)(\\s{2,}.*|\\s*#.*|\\s+(?://|[-–—←→(:]|<-).*)?$")

// diagram reads the block as a tree of files, if most of its lines are entries.
func (f *finder) diagram() bool {
	if !plainLanguage(f.block.Language) && !strings.ContainsAny(f.source[f.block.Start:f.block.End], "├└") {
		return false
	}
	paths, others := 0, 0
	for _, span := range f.block.Spans {
		if match := entry().FindStringSubmatch(span.Text); match != nil && (strings.Contains(match[2], "/") || HasExtension(match[2])) {
			paths++
		} else if !strings.HasPrefix(strings.TrimLeft(span.Text, "│| \u00a0"), "#") { // A long remark goes on over further lines.
			others++
		}
	}
	if paths < 2 || paths < others {
		return false
	}
	type folder struct {
		column int
		path   string
	}
	var open []folder
	for _, span := range f.block.Spans {
		line := word{span.Text, span.Start}
		match := entry().FindStringSubmatchIndex(line.text)
		if match == nil {
			f.sample(line)
			continue
		}
		name := line.slice(match[4], match[5]).trim("", ",:")
		column := utf8.RuneCountInString(line.text[:match[3]])
		for len(open) > 0 && open[len(open)-1].column >= column {
			open = open[:len(open)-1]
		}
		parent := ""
		if len(open) > 0 {
			parent = open[len(open)-1].path
		}
		f.path(name, InDiagram, parent)
		if match[6] >= 0 {
			f.sample(line.slice(match[6], match[7]))
		}
		open = append(open, folder{column, path.Join(parent, name.text)})
	}
	return true
}
