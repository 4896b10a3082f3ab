package drift

import (
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/manifest"
	"plugdeck/plugins/sidecar/internal/mention"
	"plugdeck/plugins/sidecar/internal/repo"
)

// argument checks a subcommand or flag of one of the project's own programs, and a flag that stands by itself.
func (c *checker) argument(r ref) {
	if r.Program != "" && !c.ownProgram(r.Program) || r.Program == "" && !r.file.DescribesProject() {
		return // a skill's flags are as likely those of a tool that it drives
	}
	bare, spellings := strings.TrimLeft(r.Name, "-"), c.spellings(r.Name)
	c.after(func() {
		if c.anyInCode(spellings) {
			return
		}
		for _, spelling := range spellings {
			c.vanished = append(c.vanished, vanishing{ref: r, check: "argument", phrase: spelling})
		}
		if bare == r.Name && r.claimed() && c.takesSubcommands(r) && len(c.Tree.Stems(bare))+len(c.Tree.Ending(bare)) == 0 && c.presence[r.Program+" "+bare] == repo.Absent {
			c.vanished[len(c.vanished)-1].otherwise = "no source file declares that subcommand of " + r.Program
		}
	}, append(spellings, r.Program+" "+bare)...)
}

// spellings returns the ways in which a parser may declare an argument: by a string, or by a name that it derives it from.
func (c *checker) spellings(argument string) []string {
	bare := strings.TrimPrefix(strings.TrimLeft(argument, "-"), "no-")
	title := ""
	for word := range strings.FieldsFuncSeq(bare, func(r rune) bool { return r == '-' }) {
		title += strings.ToUpper(word[:1]) + word[1:]
	}
	snake := strings.ReplaceAll(bare, "-", "_")
	if title == "" {
		return nil
	} else if argument[0] == '-' || snake != bare {
		return []string{bare, snake, title, bare[:1] + title[1:]}
	}
	// A subcommand of one word is in any code by chance.
	spellings := []string{`"` + bare + `"`, `"` + bare + " ", "'" + bare + "'", "'" + bare + " ", "`" + bare + " ", "def " + bare, bare + ")"}
	if slices.ContainsFunc(c.Manifests, func(m *manifest.Manifest) bool { return m.Kind == manifest.Rust || m.Kind == manifest.Go }) {
		spellings = append(spellings, title)
	}
	return spellings
}

func (c *checker) anyInCode(phrases []string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return c.presence[phrase] == repo.InCode })
}

// takesSubcommands reports whether the first words that r's file gives its program are nearly all in the code.
func (c *checker) takesSubcommands(r ref) bool {
	known, unknown := map[string]bool{}, map[string]bool{}
	for _, m := range r.file.Mentions {
		if m.Kind != mention.Argument || m.Program != r.Program || m.Name[0] == '-' {
			continue
		}
		if c.anyInCode(c.spellings(m.Name)) {
			known[m.Name] = true
		} else {
			unknown[m.Name] = true
		}
	}
	return len(known) >= 3*len(unknown)
}

func (c *checker) ownProgram(name string) bool {
	own := func(m *manifest.Manifest) bool {
		return slices.Contains(m.Executables, name) || m.Kind == manifest.Go && path.Base(canonical(m.Name)) == name
	}
	return slices.ContainsFunc(c.Manifests, own) || len(c.Tree.Ending("cmd/"+name)) > 0
}
