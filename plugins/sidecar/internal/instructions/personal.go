package instructions

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"plugdeck/plugins/sidecar/internal/repo"
	"plugdeck/sdk/project"
)

// maxPersonal is the size above which Claude Code skips a file.
const maxPersonal = 4 << 20

// Personal returns the user's own CLAUDE.md, rules, commands and agents in dir,
// the client's folder, and what they import from within it. Paths are from dir.
func Personal(dir string, clientExcludes []string) (files []*File) {
	dir = project.Resolve(dir)
	known := map[string]*File{}
	add := func(name string, kind Kind) *File {
		place := project.Resolve(filepath.Join(dir, name))
		if known[place] != nil {
			return known[place]
		}
		info, err := os.Stat(place)
		isDocument := err == nil && info.Mode().IsRegular() && repo.IsProse(place)
		if !isDocument || info.Size() > maxPersonal || len(files) >= MaxFiles {
			return nil
		}
		source, err := os.ReadFile(place)
		file := NewFile(name, kind, ".", string(source))
		file.Excluded = file.DescribesProject() && excludedBy(clientExcludes, dir, name)
		file.Err, known[place], files = err, file, append(files, file)
		return file
	}
	add("CLAUDE.md", Memory)
	for _, kind := range []Kind{Rule, Command, Agent} {
		_ = fs.WalkDir(os.DirFS(dir), string(kind)+"s", func(name string, _ fs.DirEntry, _ error) error { // most users lack these folders
			if strings.EqualFold(path.Ext(name), ".md") {
				add(name, kind)
			}
			return nil
		})
	}
	for next := 0; next != len(files); next++ { // the list grows
		file := files[next]
		for _, m := range file.Written {
			target, err := project.Inside(dir, personalTarget(dir, file, m.Name))
			if err != nil || !file.follows(m) {
				continue
			}
			count := len(files)
			if imported := add(strings.TrimPrefix(target, dir+"/"), Imported); imported != nil {
				file.Imports = append(file.Imports, imported)
				if len(files) > count {
					imported.Hops = file.Hops + 1
				}
			}
		}
	}
	return files
}

// personalTarget returns the absolute path that an import in one of the user's own files names.
func personalTarget(dir string, file *File, name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(os.Getenv("HOME"), rest)
	} else if path.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, path.Dir(file.Path), name)
}
