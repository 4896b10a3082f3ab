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
	"maps"
	"slices"
	"sync"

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
	changed
	removed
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
	// unbound says that the target was not there at any time when the reference was written.
	unbound bool
	// doubtful says that the reference may mean something other than the target, as when the code still uses the name.
	doubtful bool
	// certain says that a target that was never seen would have been, if it existed.
	certain           bool
	message, evidence string
	// replacement is what the reference should be, where that is certain.
	replacement string
	// target is where a present target is, or which path was removed.
	target Target
	// pending is set where the answer has to wait for the search of old code.
	pending *search
}

// search is what a resolver wants looked for in the code as it was when a reference was written.
type search struct {
	phrases []string
	finish  func() answer
}

func lookBack(phrases []string, finish func() answer) answer {
	return answer{pending: &search{phrases, finish}}
}

// resolver binds one kind of reference.
type resolver struct {
	check   string
	resolve func(*checker, reference) answer
	// phrases, if set, returns what resolve needs to have looked for in the working tree.
	phrases func(*checker, reference) []string
}

var resolvers = map[mention.Kind]resolver{
	mention.Path:       {"path", (*checker).path, pathPhrases},
	mention.Link:       {"link", (*checker).link, nil},
	mention.Import:     {"import", (*checker).imported, nil},
	mention.Target:     {"target", (*checker).target, nil},
	mention.Crate:      {"target", (*checker).crate, nil},
	mention.Dependency: {"dependency", (*checker).dependency, dependencyPhrases},
	mention.Version:    {"version", (*checker).version, nil},
	mention.Symbol:     {"symbol", (*checker).symbol, symbolPhrases},
	mention.Test:       {"test", (*checker).test, symbolPhrases},
	mention.Argument:   {"argument", (*checker).argument, argumentPhrases},
}

// checker is one run of the checks. Its functions remember their answers, and history is read only when a resolver asks.
type checker struct {
	ctx       context.Context
	tree      *repo.Tree
	manifests []*manifest.Manifest
	// now and then have the hits of the resolvers' phrases, in the working tree and in old code.
	now, then map[string][]repo.Hit

	origin       func(reference) origin
	lineage      func(*instructions.File) []*document
	document     func(name string) *document
	oldManifest  func(version) *manifest.Manifest
	manifestsAt  func(*repo.Commit) []*manifest.Manifest
	libraries    func(*manifest.Manifest) map[string]string
	declared     func() map[string][]*manifest.Manifest
	keyNames     func(key string) keyNames
	pinsOf       func(version) []pin
	pinFiles     func() []string
	declarations func(version) map[string]bool
	anchors      func(file string) map[string]bool
	sampleNames  func(*instructions.File) map[string]bool
	argumentsNow func(argument) []repo.Hit
	declarer     func(name string) string
	isOwnProgram func(name string) bool
}

// version is a file's content: in history by its id, or in the working tree if that is empty.
type version struct{ file, content string }

func newChecker(ctx context.Context, tree *repo.Tree, manifests []*manifest.Manifest) *checker {
	c := &checker{ctx: ctx, tree: tree, manifests: manifests}
	c.origin, c.lineage, c.document = lazy.Memo(c.findOrigin), lazy.Memo(c.findLineage), lazy.Memo(c.readDocument)
	c.oldManifest = lazy.Memo(func(v version) *manifest.Manifest { return manifest.Parse(v.file, c.read(v)) })
	c.manifestsAt, c.libraries, c.declared = lazy.Memo(c.readManifests), lazy.Memo(libraries), sync.OnceValue(c.findDeclared)
	c.keyNames, c.pinsOf, c.pinFiles = lazy.Memo(namesIn), lazy.Memo(c.readPins), sync.OnceValue(c.findPinFiles)
	c.declarations, c.anchors, c.sampleNames = lazy.Memo(c.readDeclarations), lazy.Memo(c.readAnchors), lazy.Memo(sampleNames)
	c.argumentsNow, c.declarer, c.isOwnProgram = lazy.Memo(c.findArgument), lazy.Memo(c.findDeclarer), lazy.Memo(c.findProgram)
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
	var references []reference
	var phrases []string
	for _, file := range files {
		for _, m := range file.Mentions {
			r := asMeant(reference{m, file})
			if references = append(references, r); resolvers[r.Kind].phrases != nil {
				phrases = append(phrases, resolvers[r.Kind].phrases(c, r)...)
			}
		}
	}
	c.now = tree.Search(ctx, phrases)
	answers := c.resolve(references)
	return c.judge(references, answers), ctx.Err()
}

// resolve answers each reference, with one search of old code for all that need it.
func (c *checker) resolve(references []reference) []answer {
	answers := make([]answer, len(references))
	var phrases []string
	commits := map[*repo.Commit]bool{}
	for i, r := range references {
		if c.ctx.Err() != nil {
			break
		}
		if answers[i] = resolvers[r.Kind].resolve(c, r); answers[i].pending != nil {
			phrases = append(phrases, answers[i].pending.phrases...)
			for _, commit := range c.origin(r).moments {
				commits[commit] = true
			}
		}
	}
	if len(commits) > 0 {
		c.then = c.history().Search(c.ctx, slices.Collect(maps.Keys(commits)), phrases)
	}
	for i, a := range answers {
		if a.pending != nil && c.ctx.Err() == nil {
			answers[i] = a.pending.finish()
		}
	}
	return answers
}

// in words a piece of evidence, such as "deleted in COMMIT".
func in(verb string, commit *repo.Commit) string { return verb + " in " + commit.String() }
