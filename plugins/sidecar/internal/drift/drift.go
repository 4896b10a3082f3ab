// Package drift finds the references in instruction files that have gone stale. It uses no
// model. It goes by syntax and history, so it works in any human language.
//
// It has three steps. Package mention extracts what looks like a reference. A resolver for
// each kind binds the reference to the target that it had when its line was written, and
// answers what has become of that target. The table in judge.go turns the answer into a
// finding, a suspect or nothing.
package drift

import (
	"context"
	"strings"
	"sync"

	"plugdeck/plugins/internal/declarations"
	"plugdeck/plugins/sidecar/internal/finding"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/manifest"
	"plugdeck/plugins/sidecar/internal/mention"
	"plugdeck/plugins/sidecar/internal/repo"
)

// Result is what the checks made of the references.
type Result struct {
	Findings finding.List
	// Suspects may be stale, but nothing proves it.
	Suspects finding.List
	// Unknown are the references that could not be checked.
	Unknown finding.List
	// Bindings are the references that hold now.
	Bindings []Binding
}

// reference is a mention in its file.
type reference struct {
	mention.Mention
	file *instructions.File
}

// state is what has become of a reference's target.
type state int

const (
	// present also answers for what is no reference to the project at all.
	present state = iota
	// gone means removed, renamed or changed.
	gone
	neverSeen
	unknown
)

// answer is what a resolver says of a reference.
type answer struct {
	state state
	// check names the rule. It is the resolver's own, unless this is set.
	check string
	// commit changed or removed the target.
	commit *repo.Commit
	// doubtful says that the reference may mean something other than the target.
	doubtful bool
	// isSource says that the target was a path of source code, which no program makes when it runs.
	isSource bool
	// asserted says that the reference fails unless its target exists.
	asserted          bool
	message, evidence string
	// replacement is what the reference should be, where that is certain.
	replacement string
	// successor is the new name of a renamed path.
	successor string
	// targets are what a present reference points at.
	targets []Target
}

func holds(targets ...Target) answer { return answer{targets: targets} }

// resolvers has, for each kind of reference, the name of its check and the function that binds it.
var resolvers = map[mention.Kind]struct {
	check   string
	resolve func(*checker, reference) answer
}{
	mention.Path:       {"path", (*checker).path},
	mention.Link:       {"link", (*checker).link},
	mention.Import:     {"import", (*checker).imported},
	mention.Target:     {"target", (*checker).target},
	mention.Dependency: {"dependency", (*checker).dependency},
	mention.Version:    {"version", (*checker).version},
	mention.Symbol:     {"symbol", (*checker).symbol},
	mention.Argument:   {"argument", (*checker).symbol},
}

// checker is one run of the checks. Its functions remember their answers, and history is read only when a resolver asks.
type checker struct {
	ctx        context.Context
	tree       *repo.Tree
	manifests  []*manifest.Manifest
	references []reference
	// now and then have the files that hold each phrase, in the working tree and in old code.
	now  map[string][]repo.Hit
	then func() map[string][]repo.Hit

	origin           func(reference) origin
	passages         func(*instructions.File) []passage
	additions        func(document string) []passage
	pinFiles         func() []string
	manifestsAt      func(*repo.Commit) []*manifest.Manifest
	librariesAt      func(*repo.Commit) map[string]Target
	manifest         func(version) *manifest.Manifest
	pins             func(version) []pin
	declarations     func(version) map[string]declarations.Kind
	anchors          func(file string) map[string]bool
	holder           func(name) string
	filesOfType      func(owner string) []string
	isExtension      func(string) bool
	exists           func(name string) bool
	endingIn         func(name string) []string
	deletedDocuments func(*repo.Commit) []string
}

// version is a file's content: in history by its id, or in the working tree if that is empty.
type version struct{ file, content string }

func newChecker(ctx context.Context, tree *repo.Tree, manifests []*manifest.Manifest) *checker {
	c := &checker{ctx: ctx, tree: tree, manifests: manifests}
	c.then, c.pinFiles = sync.OnceValue(c.searchOldCode), sync.OnceValue(c.findPinFiles)
	c.origin = lazy.Memo(c.findOrigin)
	c.passages = lazy.Memo(c.findPassages)
	c.additions = lazy.Memo(c.readAdditions)
	c.manifestsAt = lazy.Memo(c.readManifests)
	c.librariesAt = lazy.Memo(c.readLibraries)
	c.pins = lazy.Memo(c.readPins)
	c.manifest = lazy.Memo(func(v version) *manifest.Manifest { return manifest.Parse(v.file, c.read(v)) })
	c.declarations = lazy.Memo(func(v version) map[string]declarations.Kind { return declaredIn(v.file, c.read(v)) })
	c.anchors = lazy.Memo(func(file string) map[string]bool { return anchorsIn(c.read(version{file: file})) })
	c.filesOfType = lazy.Memo(c.findFilesOfType)
	c.holder, c.isExtension = lazy.Memo(c.findHolder), lazy.Memo(c.findExtension)
	c.exists = lazy.Memo(tree.Exists)
	c.endingIn = lazy.Memo(c.findEndingIn)
	c.deletedDocuments = lazy.Memo(c.findDeletedDocuments)
	return c
}

func (c *checker) history() *repo.History { return c.tree.History(c.ctx) }

// read returns nothing for what cannot be read. Git keeps its own failures.
func (c *checker) read(v version) (content string) {
	if v.content == "" {
		content, _ = c.tree.Read(v.file)
	} else {
		content, _ = c.tree.Git.Blob(c.ctx, v.content)
	}
	return content
}

// Check judges the references in files, which need not be on disk.
func Check(ctx context.Context, tree *repo.Tree, manifests []*manifest.Manifest, files []*instructions.File) (*Result, error) {
	c := newChecker(ctx, tree, manifests)
	var phrases []string
	for _, file := range files {
		for _, m := range file.Mentions {
			// Claude Code follows no import in a skill, a command or an agent.
			if m.Kind == mention.Import && !file.DescribesProject() && !strings.HasPrefix(m.Name, "~") {
				m.Kind = mention.Path
				m.Text = m.Text[1:]
				m.Start++
			}
			c.references = append(c.references, reference{m, file})
			phrases = append(phrases, c.phrases(reference{m, file})...)
		}
	}
	c.now = tree.Search(ctx, phrases)
	answers := make([]answer, len(c.references))
	for i, r := range c.references {
		if ctx.Err() == nil {
			answers[i] = resolvers[r.Kind].resolve(c, r)
		}
	}
	return c.judge(answers), ctx.Err()
}

// phrases returns what a reference's resolver needs to have looked for in the working tree.
func (c *checker) phrases(r reference) (phrases []string) {
	switch {
	case r.Kind == mention.Path && len(c.tree.Ending(r.ending())) == 0:
		return []string{r.ending(), r.folder()}
	case r.Kind == mention.Dependency:
		return c.libraryPhrases(r)
	}
	for _, n := range c.names(r) {
		phrases = append(append(phrases, r.spelling()), n.phrases()...)
	}
	return phrases
}

// bind returns what find gives for the first of the commits in which r may have been written, and that commit.
func bind[T any](c *checker, r reference, find func(at *repo.Commit) []T) ([]T, *repo.Commit) {
	for _, at := range c.origin(r).moments {
		if found := find(at); len(found) > 0 {
			return found, at
		}
	}
	return nil, nil
}

// loss answers for a target that its file had at a commit, and has no more.
func (c *checker) loss(t Target, at *repo.Commit, message string) answer {
	if c.history().Unfetched(c.ctx, t.File) || c.tree.Exists(t.File) && !t.isReadable(c.tree) {
		return answer{state: unknown}
	}
	commit := c.history().Loss(c.ctx, at, t.File, t.HeldBy)
	return answer{state: gone, commit: commit, message: message, evidence: t.Name + " was removed from " + t.File + " in " + commit.String()}
}
