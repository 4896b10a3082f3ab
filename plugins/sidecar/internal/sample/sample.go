// Package sample builds small projects for tests.
package sample

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Project is a folder that a test fills.
type Project struct {
	T    testing.TB
	Root string
}

// New returns an empty project, and hides the user's own git settings from the test.
func New(t testing.TB) Project {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return Project{t, root}
}

func (p Project) must(err error) {
	p.T.Helper()
	if err != nil {
		p.T.Fatal(err)
	}
}

// Path returns the absolute path of a file.
func (p Project) Path(name string) string { return filepath.Join(p.Root, name) }

// Write takes pairs of a name and its content.
func (p Project) Write(pairs ...string) {
	p.T.Helper()
	for i := 0; i < len(pairs); i += 2 {
		p.must(os.MkdirAll(filepath.Dir(p.Path(pairs[i])), 0o755))
		p.must(os.WriteFile(p.Path(pairs[i]), []byte(pairs[i+1]), 0o644))
	}
}

// Link makes name a symbolic link to target.
func (p Project) Link(name, target string) {
	p.T.Helper()
	p.must(os.MkdirAll(filepath.Dir(p.Path(name)), 0o755))
	p.must(os.Symlink(target, p.Path(name)))
}

// Remove deletes a file or a folder.
func (p Project) Remove(name string) {
	p.T.Helper()
	p.must(os.RemoveAll(p.Path(name)))
}

// Move renames a file or a folder, without telling git.
func (p Project) Move(from, to string) {
	p.T.Helper()
	p.must(os.MkdirAll(filepath.Dir(p.Path(to)), 0o755))
	p.must(os.Rename(p.Path(from), p.Path(to)))
}

// Read returns a file's content, or nothing if it is missing.
func (p Project) Read(name string) string {
	content, _ := os.ReadFile(p.Path(name))
	return string(content)
}

// Git runs git, which must succeed, and returns its output.
func (p Project) Git(args ...string) string {
	p.T.Helper()
	command := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "gc.auto=0", "-c",
		"maintenance.auto=false"}, args...)...)
	command.Dir = p.Root
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	output, err := command.CombinedOutput()
	if err != nil {
		p.T.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return strings.TrimSpace(string(output))
}

// Commit commits everything, making the repository if need be.
func (p Project) Commit(message string) {
	p.T.Helper()
	if _, err := os.Stat(p.Path(".git")); err != nil {
		p.Git("init", "-qb", "main")
	}
	p.Git("add", "-A")
	p.Git("commit", "-qm", message)
}

// Seed makes a property test repeatable, unless -rapid.seed is given.
func Seed(t testing.TB) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		Project{T: t}.must(seed.Set("1"))
	}
}
