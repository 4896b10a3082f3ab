// Package shell reads a command line before it runs, to tell where it works and
// what it would destroy.
//
// It follows cd, variables, loops and nested shells as far as the text decides
// them. It never runs the command. What it cannot work out, such as a variable
// from the user's environment, makes the command not read-only. Where a path that is
// removed has such a part, it stands for every path that it could be.
package shell

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"plugdeck/plugins/ops-history/internal/disposable"
	"plugdeck/sdk/project"
)

// Effect is what a command does to a path that it names. A later effect is a stronger one.
type Effect int

// The effects.
const (
	// Touched is a path that is made, added to or moved nearby, so that its bytes stay.
	Touched Effect = iota + 1
	// Displaced is a path whose bytes may go, go on in another place or form, or seem to have changed.
	Displaced
	// Destroyed is a path that is removed or overwritten.
	Destroyed
)

// Target is a path that a command changes, with all that is below it.
type Target struct {
	// Path is absolute, and the folders above it have no symbolic link.
	Path   string
	Effect Effect
}

// Reach is which files a command may destroy without naming them. A later reach is a wider one.
type Reach int

// The reaches. Most commands give no sign of any.
const (
	// TrackedFiles is that of a git command that rewrites the worktree.
	TrackedFiles Reach = iota + 1
	// SomeFiles may be ignored ones too.
	SomeFiles
	// AllFiles takes in whole folders.
	AllFiles
)

// RefReach is which refs a command may change. A later one is a wider one.
type RefReach int

// The reaches among refs. A command that changes only the index and the working files has none.
const (
	// OwnBranch is the one that is checked out.
	OwnBranch RefReach = iota + 1
	AnyRef
)

// Command is what the text of a command line says.
type Command struct {
	// ReadOnly says that every program in it is known to change no file.
	ReadOnly bool
	// Understood says that it changes nothing but its Targets.
	Understood bool
	// Checks says that it runs tests, a linter, a build or an installation, and Opaque
	// that it runs some other program whose effects are not known.
	Checks, Opaque bool
	// MindsDatabase says that it runs a migration, a seed or the like.
	MindsDatabase bool
	// RunsGit says that it runs a git command that can change the repository.
	RunsGit bool
	// RefReach is which refs its git commands can change without being told their names, and Commits the most commits that they make.
	RefReach RefReach
	Commits  int
	// Dirs are the folders in which its programs run, or are told to work.
	Dirs []string
	// Given are the folders outside the project that its programs are given, with no sign that they write there.
	Given []string
	// Targets are complete only after [Resolve].
	Targets []Target
	// Guessed says that it removes paths which its text does not decide, so some of its Targets may be spared.
	Guessed bool
	// Reach is known only after [Resolve].
	Reach Reach
	// words are its arguments, each taken as an absolute path or pattern. One is false if only tests or a build are given it.
	words map[string]bool
	// gitWords are the subcommands and the operands of its git commands that can change the repository.
	gitWords []string
	// worktrees are those that it has had git list for another program.
	worktrees []string
	// moves are those that it has made so far, and made the folders.
	moves []move
	made  map[string]bool
	// outputs has what each of its substitutions prints.
	outputs map[syntax.Node]output
	// lists has what it has written to each file.
	lists map[string][]output
}

// Parse reads a command line that starts in dir. It expands no pattern, so its
// answers are the same after the command has run.
func Parse(script, dir string) *Command {
	return read(context.Background(), script, dir, nil)
}

// Resolve is [Parse] for a command that is about to run. It expands patterns, and
// asks find and git what they would remove. generated tells the folders that are not captured.
func Resolve(ctx context.Context, script, dir string, generated disposable.Table) *Command {
	return read(ctx, script, dir, &disposable.Judge{Table: generated, Root: project.Root(dir)})
}

// read looks at the disk only if it has a judge.
func read(ctx context.Context, script, dir string, judge *disposable.Judge) *Command {
	command := &Command{
		ReadOnly: true, Understood: true,
		words: map[string]bool{}, made: map[string]bool{}, outputs: map[syntax.Node]output{}, lists: map[string][]output{},
	}
	if !filepath.IsAbs(dir) {
		dir = "/" + unknown
	}
	variables := variables{"HOME": os.Getenv("HOME"), "TMPDIR": os.TempDir()}
	w := &walker{
		ctx: ctx, command: command, onDisk: judge != nil, judge: judge, guesses: true, strongest: Destroyed,
		start: dir, variables: variables, functions: map[string]*syntax.Stmt{}, steps: new(maxSteps),
	}
	w.enter(dir)
	w.script(script)
	command.Targets = strongest(command.Targets)
	return command
}

// strongest keeps one target for each path, in the order of the paths.
func strongest(targets []Target) []Target {
	slices.SortFunc(targets, func(a, b Target) int { return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(b.Effect, a.Effect)) })
	return slices.CompactFunc(targets, func(a, b Target) bool { return a.Path == b.Path })
}

// Names reports whether an argument of the command is the path, a pattern that
// matches it, or a folder above it. The folder that the command runs in does not count.
func (c *Command) Names(path string) bool {
	named, _ := c.naming(path)
	return named
}

// OnlyChecksWrite reports whether nothing in the command but tests, a build or the like can
// have written a file. They may be told to, as in `pytest --junitxml=a.xml` or `npm test | tee a.log`.
func (c *Command) OnlyChecksWrite(path string) bool {
	_, meant := c.naming(path)
	return c.Checks && !c.Opaque && !meant
}

// naming reports whether an argument stands for a path, and whether one does that is not given to a check.
func (c *Command) naming(path string) (named, meant bool) {
	for word, isMeant := range c.words {
		if project.Contains(word, path) || matchesFolderOf(word, path) {
			named, meant = true, meant || isMeant
		}
	}
	return named, meant
}

// TellsGit reports whether it gives git a word, such as a subcommand or a branch, which may have a remote's name before it.
func (c *Command) TellsGit(word string) bool {
	return slices.ContainsFunc(c.gitWords, func(told string) bool {
		_, short, _ := strings.Cut(told, "/")
		return told == word || short == word
	})
}

func matchesFolderOf(pattern, path string) bool {
	if !strings.ContainsAny(pattern, "*?[") {
		return false
	}
	for ; len(path) > 1; path = filepath.Dir(path) {
		if matched, _ := filepath.Match(pattern, path); matched { // An invalid pattern matches nothing.
			return true
		}
	}
	return false
}
