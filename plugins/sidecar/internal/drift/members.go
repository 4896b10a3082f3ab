package drift

import (
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/repo"
)

// asMember returns the key under which [declaredIn] has a name with its type.
func (n name) asMember() string { return n.owner + "." + n.word }

// memberIn returns the target that the name is in a file that declares it in its type.
func (n name) memberIn(file string) Target {
	t := n.in(file)
	t.Member = true
	return t
}

// declarer returns the file of the working tree that declares a name in its type, or nothing.
func (c *checker) declarer(n name) string {
	for _, hit := range c.now[n.word] {
		if n.belongs(hit, c.now) && c.declarations(version{file: hit.File})[n.asMember()] != "" {
			return hit.File
		}
	}
	return ""
}

// findFilesOfType returns the files that may declare a type's members: those that name it, in a folder that defines it.
func (c *checker) findFilesOfType(owner string) (files []string) {
	folders := map[string]bool{}
	for _, hit := range c.now[owner] {
		if !repo.IsTest(hit.File) && c.defines(hit, owner) {
			folders[path.Dir(hit.File)] = true
		}
	}
	for _, hit := range c.now[owner] {
		if folders[path.Dir(hit.File)] {
			files = append(files, hit.File)
		}
	}
	return files
}

// member binds a name such as Store.Close to its declaration in that type, although other types have a Close too.
// It has no answer for a name that the type never declared, such as an inherited one.
func (c *checker) member(r reference, n name) (a answer, isBound bool) {
	isOfType := !n.isArgument && n.owner != strings.ToLower(n.owner)
	if !isOfType || len(c.filesOfType(n.owner)) == 0 {
		return answer{}, false
	} else if file := c.declarer(n); file != "" {
		return holds(n.memberIn(file)), true
	}
	then, at := bind(c, r, func(at *repo.Commit) []string {
		return filter(c.filesOfType(n.owner), func(file string) bool { return c.declaredAt(at, file, n.asMember()) })
	})
	if at == nil {
		return answer{}, false
	}
	a = c.loss(n.memberIn(then[0]), at, n.owner+" no longer declares "+n.word)
	a.doubtful = slices.ContainsFunc(c.now[n.word], func(hit repo.Hit) bool { return c.hasGained(hit.File, n.word, at) })
	return a, true
}

func (c *checker) declaredAt(at *repo.Commit, file, key string) bool {
	content := c.history().Content(at, file)
	return content != "" && c.declarations(version{file, content})[key] != ""
}

// hasGained reports whether some type in a file has been given a member since a commit. Another type may inherit it from there.
func (c *checker) hasGained(file, word string, since *repo.Commit) bool {
	for key := range c.declarations(version{file: file}) {
		if strings.HasSuffix(key, "."+word) && !c.declaredAt(since, file, key) {
			return true
		}
	}
	return false
}
