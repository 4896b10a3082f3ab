package history

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/sdk/project"
)

// finder picks the transcripts of some projects by their first working directory.
type finder struct {
	index    *Index
	projects []string
	roots    map[string]string
	reader   *transcript.Reader
}

func (f *finder) files(folder string) []transcript.File {
	if f.projects == nil {
		return transcript.Files(folder)
	}
	likely := folder == os.Getenv("CLAUDE_CODE_PROJECT_DIR_NAME") ||
		slices.ContainsFunc(f.projects, func(root string) bool { return strings.HasPrefix(folder, transcript.FolderPrefix(root)) })
	// A folder of another name is ours only if the name came about some other way,
	// as through a link. Its first session tells, and is asked once.
	if first, asked := f.index.origins.Load(folder); !likely && asked && !f.ours(first.(transcript.Origin).Cwd) {
		return nil
	}
	files := transcript.Files(folder)
	wanted := map[string]bool{}
	for _, file := range files {
		if file.Subagent {
			continue
		}
		origin := f.origin(file)
		wanted[file.Session] = f.ours(origin.Cwd)
		if !likely && origin.Cwd != "" {
			f.index.origins.Store(folder, origin)
			if likely = wanted[file.Session]; !likely {
				return nil
			}
		}
	}
	return slices.DeleteFunc(files, func(file transcript.File) bool {
		session := file.Session
		if session == "" {
			session = f.origin(file).Session
		}
		if keep, known := wanted[session]; known {
			return !keep
		}
		return !f.ours(f.origin(file).Cwd)
	})
}

func (f *finder) origin(file transcript.File) transcript.Origin {
	if origin, known := f.index.origins.Load(file.Path); known {
		return origin.(transcript.Origin)
	}
	if f.reader == nil {
		f.reader = transcript.NewReader()
	}
	origin := f.reader.Origin(file.Path)
	if origin.Cwd != "" {
		f.index.origins.Store(file.Path, origin)
	}
	return origin
}

func (f *finder) ours(cwd string) bool {
	return slices.Contains(f.projects, rootOf(f.roots, cwd))
}

// rootOf returns the project around a recorded directory, which may be another machine's.
func rootOf(cache map[string]string, cwd string) string {
	root, known := cache[cwd]
	if !known {
		root = cwd
		if filepath.IsAbs(cwd) {
			root = project.Root(cwd)
		}
		cache[cwd] = root
	}
	return root
}
