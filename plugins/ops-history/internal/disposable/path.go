package disposable

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"plugdeck/sdk/claude"
	"plugdeck/sdk/project"
)

// Judge applies a [Table] to paths anywhere on the disk, with the ignore rules of
// the repositories that they are in. It remembers its answers, and is not safe for concurrent use.
type Judge struct {
	Table Table
	// Root is the project, which is someone's work wherever it lies.
	Root  string
	rules map[string]project.Ignore
	// folders and outputs hold the answers of [Judge.folder] and [Judge.holdsOutput].
	folders, outputs map[string]bool
}

// InFolder reports whether path is, or lies in, a folder that a tool makes again.
func (j *Judge) InFolder(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || !info.IsDir() {
		path = filepath.Dir(path)
	}
	return j.folder(path)
}

func (j *Judge) folder(dir string) bool {
	if generated, known := j.folders[dir]; known {
		return generated
	}
	if j.folders == nil {
		j.folders = map[string]bool{}
	}
	own, _ := project.GitDirs(dir)
	isWork := own != "" || dir == j.Root || project.Scannable(dir) != nil
	ignoring := func() Ignoring { return IgnoringOf(j.rulesFor(dir)) }
	parent := filepath.Dir(dir)
	generated := !isWork && (j.folder(parent) || j.Table.Folder(dir, ignoring) || j.holdsOutput(parent) && ignoring() != NotIgnored)
	j.folders[dir] = generated
	return generated
}

// File reports whether a tool makes the file at path again. The file need not exist.
func (j *Judge) File(path string, mode fs.FileMode, size int64) bool {
	dir := filepath.Dir(path)
	return j.folder(dir) || (j.Table.File(path, mode, size) || j.holdsOutput(dir)) && j.Ignored(path)
}

// holdsOutput reports whether a tool makes again what git ignores in a folder that is not ignored itself, as with `dist/*`.
func (j *Judge) holdsOutput(dir string) bool {
	if holds, known := j.outputs[dir]; known {
		return holds
	}
	if j.outputs == nil {
		j.outputs = map[string]bool{}
	}
	j.outputs[dir] = dir != j.Root && j.Table.Folder(dir, func() Ignoring {
		rules, name := j.rulesFor(dir)
		beside := filepath.Join(filepath.Dir(name), otherName)
		if rules.Excluded(filepath.Join(name, otherName), false) && !rules.Excluded(filepath.Join(beside, otherName), false) {
			return IgnoredByName
		}
		return NotIgnored
	})
	return j.outputs[dir]
}

// Ignored reports whether git ignores the file at path.
func (j *Judge) Ignored(path string) bool {
	rules, name := j.rulesFor(path)
	return rules.Ignored(name, false)
}

// rulesFor returns those of the repository that holds a path, and the path's name in it.
func (j *Judge) rulesFor(path string) (rules project.Ignore, name string) {
	root := project.Root(filepath.Dir(path))
	if j.rules == nil {
		j.rules = map[string]project.Ignore{}
	}
	if _, known := j.rules[root]; !known {
		j.rules[root] = project.NewIgnore(root)
	}
	return j.rules[root], strings.TrimPrefix(path, root+"/")
}

// Scratch reports whether path is in a temporary folder, or among the notes that
// Claude Code keeps for itself. Where a temporary folder holds the project at root or
// the home folder, as it does on a build machine, the part that holds them does not count.
func Scratch(path, root string) bool {
	client := project.Resolve(claude.Dir())
	if project.Contains(filepath.Join(client, "plans"), path) || project.Contains(filepath.Join(client, "projects"), path) {
		return true
	}
	home := project.Resolve(os.Getenv("HOME"))
	for _, folder := range []string{os.TempDir(), "/tmp", "/var/tmp"} {
		folder = project.Resolve(folder)
		rest, inside := strings.CutPrefix(path, folder+"/")
		first, _, _ := strings.Cut(rest, "/")
		if part := filepath.Join(folder, first); inside && !project.Contains(part, root) && !project.Contains(part, home) {
			return true
		}
	}
	return false
}

// editorState are the files in which an editor or a file manager keeps its own state, whenever it likes.
var editorState = strings.Fields(`.*.sw[a-p] .#* #*# .DS_Store Thumbs.db`)

// EditorState reports whether a file is one of those, whether or not git ignores it.
func EditorState(path string) bool {
	return matchesAny(editorState, filepath.Base(path)) || strings.HasSuffix(path, "/.idea/workspace.xml")
}

// reports are the names that test runners and coverage tools give their results.
var reports = strings.Fields(`*.log *junit*.xml test-*.xml *report*.xml *report*.html .coverage* coverage*.* cover.out lcov.info *.lcov`)

// Report reports whether a file that tests wrote is named like their result.
func Report(path string) bool {
	return matchesAny(reports, strings.ToLower(filepath.Base(path)))
}
