// Package disposable knows the files that nobody needs back: those that a tool
// makes again, and those in the temporary folder.
package disposable

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// rule names folders that a tool makes again.
type rule struct {
	names string
	// certain says that nobody gives a folder of their own such a name. Otherwise the folder has to be ignored by git.
	certain bool
	// beside, if set, lists files of which one has to stand beside the folder, as the sign of the tool that made it.
	beside string
}

// folders is the table of dependencies, build output and caches. Names may be patterns.
var folders = []rule{
	{certain: true, names: `node_modules bower_components jspm_packages .pnpm-store .npm .next .nuxt .svelte-kit .astro .angular .turbo .vite
		.parcel-cache .docusaurus .expo .nyc_output __pycache__ .venv .tox .nox .eggs *.egg-info .mypy_cache .pytest_cache .ruff_cache
		.hypothesis site-packages .gradle .dart_tool .stack-work dist-newstyle .zig-cache zig-out elm-stuff DerivedData .ccls-cache .cache`},
	{names: `build builds _build .build dist dist-* target coverage htmlcov cache .output .nx .direnv .serverless .terragrunt-cache .sass-cache
		cmake-build-* bazel-* storybook-static playwright-report test-results _site Pods .ipynb_checkpoints`},
	{names: "out lib esm cjs .yarn", beside: "package.json tsconfig.json"},
	{names: "vendor", beside: "go.mod composer.json Gemfile Cargo.toml"},
	{names: "bin out", beside: "go.mod Makefile pom.xml build.gradle build.gradle.kts"},
	{names: "bin obj packages", beside: "*.csproj *.fsproj *.sln"},
	{names: "deps", beside: "mix.exs"},
	{names: "public resources", beside: "hugo.toml hugo.yaml gatsby-config.*"},
	{names: "site", beside: "mkdocs.yml"},
	{names: "Library Temp", beside: "ProjectSettings"},
	{names: ".terraform", beside: "*.tf"},
}

// markers are the files that tools put inside the folders that they own, whatever those are called.
var markers = []string{"CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt", "conda-meta"}

// files are the git-ignored files that a tool makes again.
var files = strings.Fields(`*.o *.a *.so *.so.* *.dylib *.dll *.exe *.rlib *.class *.jar *.pyc *.wasm *.test *.tsbuildinfo *.js.map *.pid
	.eslintcache .stylelintcache .coverage .DS_Store Thumbs.db .pnp.*`)

// Table is the built-in table with the user's patterns, which come first. A pattern
// is a name or a glob, which with a slash matches the end of a path. One that
// begins with ! says that no tool makes it again. The last that matches decides.
type Table []string

// Check returns an error that names an invalid pattern.
func (t Table) Check() error {
	for _, pattern := range t {
		if bare := strings.Trim(pattern, "!/ "); bare == "" || !doublestar.ValidatePattern(bare) {
			return fmt.Errorf("%q in the option generated is no pattern: give a name such as build, or a glob such as packages/*/lib", pattern)
		}
	}
	return nil
}

func (t Table) lookUp(path string) (generated, listed bool) {
	for _, pattern := range slices.Backward(t) {
		pattern, negated := strings.CutPrefix(strings.TrimSpace(pattern), "!")
		if matched, _ := doublestar.Match("**/"+strings.Trim(pattern, "/"), path); matched { // Check has reported an invalid one.
			return !negated, true
		}
	}
	return false, false
}

// Folder reports whether a tool makes the folder at an absolute path again. ignored says that git ignores it.
func (t Table) Folder(path string, ignored bool) bool {
	if generated, listed := t.lookUp(path); listed {
		return generated
	}
	name := filepath.Base(path)
	for _, r := range folders {
		isNamed := (r.certain || ignored) && matchesAny(strings.Fields(r.names), name)
		if isNamed && (r.beside == "" || holdsAny(filepath.Dir(path), r.beside)) {
			return true
		}
	}
	return slices.ContainsFunc(markers, func(marker string) bool {
		_, err := os.Lstat(filepath.Join(path, marker))
		return err == nil
	})
}

// File reports whether a tool makes a git-ignored file again. A large executable is taken for a program that was built.
func (t Table) File(path string, mode fs.FileMode, size int64) bool {
	if generated, listed := t.lookUp(path); listed {
		return generated
	}
	const largestScript = 1 << 20
	built := mode&0o111 != 0 && size > largestScript && filepath.Ext(path) == ""
	return built || matchesAny(files, filepath.Base(path))
}

// Name reports whether only a tool gives a file or a folder such a name, which may be a pattern.
func Name(name string) bool {
	isCertain := func(r rule) bool { return r.certain && matchesAny(strings.Fields(r.names), name) }
	return matchesAny(files, name) || slices.ContainsFunc(folders, isCertain)
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := filepath.Match(pattern, name) // The table's patterns are valid.
		return matched
	})
}

func holdsAny(dir, patterns string) bool {
	entries, _ := os.ReadDir(dir) // A folder that cannot be listed shows no sign of a tool.
	wanted := strings.Fields(patterns)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return matchesAny(wanted, entry.Name()) })
}
