package checks

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/mention"
)

// dropped reports the imports that name a file of the project, but are written so that Claude Code does not load it.
func (c *checker) dropped(file *instructions.File) {
	for _, imp := range file.Written {
		f := sidecar.Finding{Category: sidecar.Configuration, Severity: sidecar.Medium, Check: "import", Reference: imp.Text,
			Evidence: imp.Dropped}
		target, found := c.importedFile(file, imp.Name)
		if !found {
			text, name := c.meantImport(file, imp)
			f.Reference = text
			if name == "" {
				continue
			}
			target, _ = c.importedFile(file, name)
			switch {
			case strings.Contains(name, " "):
				f.Severity, f.Replacement = sidecar.High, "@"+strings.ReplaceAll(name, " ", `\ `)
				f.Evidence = "Claude Code ends an import's path at a space, unless a backslash comes before it"
			case f.Evidence == "":
				f.Evidence = "Claude Code reads the path as " + imp.Name + ": put a space after " + name
			}
		}
		if f.Evidence != "" && !c.loadsAnyway(target) {
			f.Message = "the import " + f.Reference + " loads nothing"
			c.found.Add(file, imp.Start, f)
		}
	}
}

// outOfReach reports the imports that lead out of the project, or further than Claude Code follows.
func (c *checker) outOfReach(file *instructions.File) {
	for _, m := range file.Mentions {
		if m.Kind != mention.Import || !file.DescribesProject() {
			continue
		}
		f := sidecar.Finding{Category: sidecar.Configuration, Severity: sidecar.High, Check: "import", Reference: m.Text}
		isAlias := path.IsAbs(m.Name) && !mention.HasExtension(m.Name) // Such as @/components.
		switch target, inside := file.ImportTarget(c.Tree, m.Name); {
		case !inside && !isAlias && file.Named("CLAUDE.local.md") == "":
			f.Severity = sidecar.Low
			f.Message = m.Text + " is outside the project, so it loads only for those who have it and approve it"
			f.Evidence = "Claude Code asks before it follows an import out of the working directory"
		case inside && file.Hops >= instructions.MaxHops && c.Tree.Exists(target) && c.File(target) == nil:
			f.Message = m.Text + " is never loaded"
			f.Evidence = fmt.Sprintf("Claude Code follows %d imports in a row, and this is one more", instructions.MaxHops)
		default:
			continue
		}
		c.found.Add(file, m.Start, f)
	}
}

func (c *checker) importedFile(file *instructions.File, name string) (target string, found bool) {
	target, inside := file.ImportTarget(c.Tree, name)
	if !inside {
		return "", false
	}
	info, err := c.Tree.Stat(target)
	return target, err == nil && !info.IsDir()
}

var fileExtension = lazy.Regexp(`\.[A-Za-z0-9]+`)

// meantImport looks for the name of a file in the rest of an import's line. It returns the text from the @ to the end of that name.
func (c *checker) meantImport(file *instructions.File, imp instructions.Import) (text, name string) {
	rest := file.Source[imp.Start+1 : min(len(file.Source), imp.Start+300)]
	if end := strings.IndexAny(rest, "\r\n"); end >= 0 {
		rest = rest[:end]
	}
	path := strings.TrimLeft(rest, `"'`)
	quote := rest[:len(rest)-len(path)]
	for _, at := range fileExtension().FindAllStringIndex(path, -1) {
		name = strings.ReplaceAll(path[:at[1]], `\ `, " ")
		if _, found := c.importedFile(file, name); !found {
			continue
		}
		text = "@" + quote + path[:at[1]]
		if strings.HasPrefix(path[at[1]:], quote) {
			text += quote
		}
		return text, name
	}
	return "", ""
}

// loadsAnyway reports whether some other import brings a file in, or the client finds it by itself.
func (c *checker) loadsAnyway(name string) bool {
	place, _ := c.Tree.Real(name)
	if file := c.File(place); file != nil && file.Kind != instructions.Plan {
		return file.HiddenBy(c.Files) == nil
	}
	return slices.ContainsFunc(c.Files, func(file *instructions.File) bool {
		return slices.ContainsFunc(file.Imports, func(imported *instructions.File) bool { return imported.Path == place })
	})
}
