package shell

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"plugdeck/sdk/project"
)

const manifest = "package.json"

// packageManager follows the scripts that npm, pnpm, yarn or bun is told to run.
func (w *walker) packageManager(program string, list []string) {
	if !w.seesDisk() {
		return
	}
	valued := "--prefix -C --dir --cwd --workspace --filter -F"
	if program == "npm" {
		valued += " -w" // To pnpm it means the workspace's root.
	}
	given := split(list, valued)
	inner := w.subshell()
	for _, dir := range given.values("--prefix", "-C", "--dir", "--cwd") {
		inner.enter(inner.absolute(cmp.Or(dir, ".")))
	}
	inner.enter(nearestPackage(inner.dir))
	inner.worksIn(inner.dir)

	operands, chosen := given.operands, given.values("-w", "--workspace", "--filter", "-F")
	if program == "yarn" && len(operands) > 1 && operands[0] == "workspace" {
		operands, chosen = operands[2:], operands[1:2]
	}
	if slices.Contains(list, "-ws") || given.has("--workspaces", "-r", "--recursive") && len(chosen) == 0 {
		chosen = []string{"**"}
	}
	if len(operands) > 1 && (operands[0] == "run" || operands[0] == "run-script") {
		operands = operands[1:]
	}
	if len(operands) == 0 {
		return
	}
	dirs := []string{inner.dir}
	if cmp.Or(chosen...) != "" {
		dirs = inner.workspaces(chosen)
	}
	for _, dir := range dirs {
		inner.enter(dir)
		inner.packageScript(operands[0])
	}
}

// nearestPackage returns the folder whose scripts a package manager runs from dir.
func nearestPackage(dir string) string {
	for at := dir; project.Scannable(at) == nil; at = filepath.Dir(at) {
		if _, err := os.Stat(filepath.Join(at, manifest)); err == nil {
			return at
		}
	}
	return dir
}

// workspaces returns the folders of the packages that are chosen by their names or their paths, which may be patterns.
func (w *walker) workspaces(chosen []string) (dirs []string) {
	start := w.dir
	w = w.subshell()
	for len(w.workspacePatterns()) == 0 && project.Scannable(w.dir) == nil {
		w.enter(filepath.Dir(w.dir))
	}
	for _, pattern := range w.workspacePatterns() {
		// A pattern with ** is followed no deeper than one with *, which keeps the search out of node_modules.
		for _, file := range w.glob(filepath.Join(strings.ReplaceAll(pattern, "**", "*"), manifest)) {
			dir, name := filepath.Dir(w.absolute(file)), gjson.Get(w.readScript(file), "name").Str
			isChosen := func(choice string) bool {
				path := filepath.Join(start, choice)
				return doublestar.MatchUnvalidated(choice, name) || choice == filepath.Base(name) ||
					doublestar.MatchUnvalidated(path, dir) || project.Contains(path, dir)
			}
			if slices.ContainsFunc(chosen, isChosen) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

func (w *walker) workspacePatterns() []string {
	var pnpm struct{ Packages []string }
	_ = yaml.Unmarshal([]byte(w.readScript("pnpm-workspace.yaml")), &pnpm) // pnpm runs nothing if it cannot read the file.
	listed := gjson.Get(w.readScript(manifest), "workspaces")
	if listed.IsObject() {
		listed = listed.Get("packages")
	}
	patterns := pnpm.Packages
	for _, pattern := range listed.Array() {
		patterns = append(patterns, pattern.Str)
	}
	return patterns
}

// packageScript follows a script of the package in the working folder, with those before and after it.
func (w *walker) packageScript(name string) {
	scripts := gjson.Get(w.readScript(manifest), "scripts").Map()
	for _, prefix := range []string{"pre", "", "post"} {
		w.storedScript(scripts[prefix+name].Str)
	}
}
