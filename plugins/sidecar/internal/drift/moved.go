package drift

import (
	"fmt"
	"path"
	"strings"

	"plugdeck/plugins/sidecar/internal/mention"
	"plugdeck/plugins/sidecar/internal/repo"
)

// gone reports a path that history has seen go, with its new name if it has one.
func (c *checker) gone(r ref, former string) {
	commit, check := c.removals().Last[former], "path"
	if r.Kind == mention.Link {
		check = "link"
	}
	if now, moved := c.Tree.Successor(c.ctx, c.removals(), former); moved {
		c.stale(r, check, fmt.Sprintf("%s is now %s", r.Text, now), former+" was "+in("renamed", commit), respell(r, former, now))
	} else {
		c.stale(r, check, r.Text+" no longer exists", former+" was "+in("deleted", commit), "")
	}
}

// respell writes now in the way that r wrote former, or returns nothing where that takes more than a new name.
func respell(r ref, former, now string) string {
	rest, ok := strings.CutPrefix(r.Text[strings.Index(r.Text, "@")+1:], strings.TrimSuffix(r.Name, "/"))
	name := suffix(r)
	base, whole := strings.CutSuffix(former, name)
	inner, kept := strings.CutPrefix(now, base)
	lead, plain := strings.CutSuffix(strings.TrimSuffix(r.Name, "/"), name)
	switch {
	case !ok || !whole || !plain || strings.ContainsAny(now, " ()") && !strings.ContainsAny(name, " ()"):
		return ""
	case r.Setting == mention.InDiagram && r.Dir != "" && (!kept || strings.Count(inner, "/") != strings.Count(name, "/")):
		return ""
	case kept:
		now = lead + inner
	case r.Kind == mention.Link || r.Kind == mention.Import:
		now = relative(path.Dir(r.file.Path), now)
	case r.Setting == mention.InCommand && base != "":
		return ""
	}
	if r.Kind == mention.Import {
		now = "@" + now
	}
	return now + rest
}

// relative returns the way from dir to name.
func relative(dir, name string) string {
	up := ""
	for ; !repo.Below(name, dir); dir = path.Dir(dir) {
		up += "../"
	}
	return up + strings.TrimPrefix(name, dir+"/")
}
