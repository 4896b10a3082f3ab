package drift

import (
	"path"
	"strings"

	"plugdeck/plugins/sidecar/internal/mention"
	"plugdeck/plugins/sidecar/internal/repo"
)

// respell writes now in the way that r wrote former, or returns nothing where that takes more than a new name.
func respell(r reference, former, now string) string {
	rest, ok := strings.CutPrefix(r.Text[strings.Index(r.Text, "@")+1:], strings.TrimSuffix(r.Name, "/"))
	name := r.ending()
	base, whole := strings.CutSuffix(former, name)
	inner, kept := strings.CutPrefix(now, base)
	lead, plain := strings.CutSuffix(strings.TrimSuffix(r.Name, "/"), name)
	needsQuotes := strings.ContainsAny(now, " ()") && !strings.ContainsAny(name, " ()")
	leavesBranch := r.Setting == mention.InDiagram && r.Dir != "" && (!kept || strings.Count(inner, "/") != strings.Count(name, "/"))
	switch {
	case !ok, !whole, !plain, needsQuotes, leavesBranch:
		return ""
	case kept:
		now = lead + inner
	case r.Kind == mention.Link || r.Kind == mention.Import:
		now = Relative(path.Dir(r.file.Path), now)
	case r.Setting == mention.InCommand && base != "":
		return ""
	}
	if r.Kind == mention.Import {
		now = "@" + now
	}
	if strings.Contains(r.line(), "`"+now+rest+"`") || now+rest == r.Text {
		return "" // The line would say the same twice, or the same as before.
	}
	return now + rest
}

// Relative returns the way from dir to name.
func Relative(dir, name string) string {
	up := ""
	for ; !repo.Below(name, dir); dir = path.Dir(dir) {
		up += "../"
	}
	return up + strings.TrimPrefix(name, dir+"/")
}
