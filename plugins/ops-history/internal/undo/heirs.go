package undo

import (
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/version"
)

func stem(path string) string {
	name, _, _ := strings.Cut(strings.TrimLeft(filepath.Base(path), "."), ".")
	return name
}

// spareHeirs keeps a new file that may be all that is left of one that cannot be
// restored, as after gzip of a large file: one operation made the first and
// deleted the second, and the first is named after it or after a folder of it.
func (p *Plan) spareHeirs(steps map[string][]history.Step) {
	type name struct{ operation, stem string }
	lost := map[name]string{}
	for _, f := range p.Files {
		if f.Action != Skip || f.Current.Kind != version.Absent || f.Root == "" {
			continue
		}
		for _, step := range steps[f.Path] {
			for path := f.Path; len(path) > len(f.Root); path = filepath.Dir(path) {
				lost[name{step.Op.ID, stem(path)}] = f.Path
			}
		}
	}
	for _, f := range p.Files {
		if p.Force || f.Action != Delete || f.IsFolder() || f.Leaves() {
			continue
		}
		heir := func(step history.Step) bool { return lost[name{step.Op.ID, stem(f.Path)}] != "" }
		if i := slices.IndexFunc(steps[f.Path], heir); i >= 0 {
			f.Action, f.Reason = Skip, "it may be all that is left of "+lost[name{steps[f.Path][i].Op.ID, stem(f.Path)}]+", which cannot be restored"
		}
	}
}
