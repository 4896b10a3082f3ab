package shell

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/sdk/project"
)

// gitReaders change nothing that is captured, unless they are told to write their output to a file.
var gitReaders = strings.Fields(`blame cat-file check-ignore count-objects describe diff diff-files diff-index diff-tree for-each-ref grep
	help log ls-files ls-remote ls-tree merge-base name-rev rev-list rev-parse shortlog show show-ref status version`)

// gitRewriters replace or remove the files that git tracks.
var gitRewriters = strings.Fields(`am apply bisect checkout cherry-pick filter-branch filter-repo lfs merge pull read-tree rebase reset
	restore revert rm sparse-checkout stash switch`)

// gitWriters are the other common subcommands. Any that is in none of the lists may be an alias.
var gitWriters = strings.Fields(`add branch clean clone commit config fetch gc init mv notes prune push reflog remote repack submodule tag
	update-index update-ref worktree`)

func gitOnlyReads(subcommand string, given arguments) bool {
	verb := ""
	if len(given.operands) > 0 {
		verb = given.operands[0]
	}
	switch subcommand {
	case "branch", "tag":
		changes := given.has("-d", "-D", "-m", "-M", "--delete", "-u", "--set-upstream-to", "--unset-upstream")
		return !changes && (verb == "" || given.has("-l", "--list", "--contains", "--merged", "--no-merged"))
	case "stash", "worktree":
		return verb == "list" || verb == "show"
	case "reflog", "remote", "submodule":
		return verb == "" || verb == "show" || verb == "status" || verb == "get-url"
	case "config":
		return given.has("--get", "--get-all", "--get-regexp", "--list", "-l")
	case "clean":
		return given.has("-n", "--dry-run")
	default:
		return slices.Contains(gitReaders, subcommand) && !given.has("--output")
	}
}

func (w *walker) git(list []string) {
	w = w.subshell()
	list = w.gitOptions(list)
	if len(list) == 0 {
		return
	}
	subcommand, given := list[0], split(list[1:], "-e --exclude -s --source")
	if gitOnlyReads(subcommand, given) {
		return
	}
	w.command.RunsGit = true
	w.command.gitWords = append(append(w.command.gitWords, subcommand), given.operands...)
	w.writesUnnamed()
	w.noteRefs(subcommand)
	if slices.Contains(gitRewriters, subcommand) {
		w.reach(TrackedFiles)
	}
	if w.onDisk && w.gitDir != "" && filepath.Base(w.gitDir) != ".git" {
		w.watchGiven([]string{w.gitDir}, false) // No scan finds a bare repository.
	}
	if subcommand == "pull" {
		w.reach(SomeFiles) // What it has yet to fetch may track a path that is ignored here.
	}
	if subcommand == "clean" || subcommand == "submodule" {
		w.reach(AllFiles) // An earlier part of the command may change what they remove.
	}
	switch {
	case !isKnown(w.dir):
		// In a loop over the list of worktrees, the folder that is not known is each of those.
		for _, tree := range w.command.worktrees {
			w.worksIn(tree)
		}
	case !w.onDisk:
	case slices.Contains(gitRewriters, subcommand) || slices.Contains(gitWriters, subcommand):
		w.gitTargets(subcommand, given)
		w.replace(Destroyed, w.inTheWay(subcommand, given)...)
	case w.depth <= maxDepth:
		w.gitAlias(subcommand, list[1:])
	}
}

// noteRefs notes what a subcommand can do to the refs.
func (w *walker) noteRefs(subcommand string) {
	const unlimited = 1 << 20
	reach, commits := AnyRef, 0
	switch subcommand {
	case "add", "apply", "clean", "config", "mv", "push", "restore", "rm", "stash":
		reach = 0
	case "reset":
		reach = OwnBranch
	case "commit":
		reach, commits = OwnBranch, 1
	case "am", "cherry-pick", "merge", "revert":
		reach, commits = OwnBranch, unlimited
	case "branch", "checkout", "fetch", "switch", "tag":
	default:
		commits = unlimited
	}
	if w.repeats {
		commits *= unlimited
	}
	w.command.RefReach, w.command.Commits = max(w.command.RefReach, reach), min(w.command.Commits+commits, unlimited)
}

// gitOptions follows those before the subcommand, which say where git works, and returns the rest.
func (w *walker) gitOptions(list []string) []string {
	const valued = "-C -c --git-dir --work-tree"
	rest := unwrap("git", list, valued)
	given := split(list[:len(list)-len(rest)], valued)
	for _, dir := range given.values("-C") {
		w.enter(w.absolute(cmp.Or(dir, ".")))
		w.worksIn(w.dir)
	}
	if w.gitDir = w.absolute(cmp.Or(given.values("--git-dir")...)); w.gitDir != "" {
		w.workTree = w.dir
		w.worksIn(filepath.Dir(w.gitDir))
	}
	if tree := w.absolute(cmp.Or(given.values("--work-tree")...)); tree != "" {
		w.workTree = tree
		w.worksIn(tree)
		if w.gitDir != "" && !project.Contains(tree, w.dir) {
			w.enter(tree)
		}
	}
	return rest
}

// gitAlias follows a subcommand that the user has defined.
func (w *walker) gitAlias(name string, arguments []string) {
	text, _ := w.askGit("config", "--get", "alias."+name)
	if script, isScript := strings.CutPrefix(strings.TrimSpace(text), "!"); isScript {
		w.enter(project.Root(w.dir))
		w.setArguments(append([]string{name}, arguments...))
		w.script(script + ` "$@"`)
	} else if script != "" {
		w.git(append(strings.Fields(script), arguments...))
	}
}
