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
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/project"
)

// Ignoring is how git treats a folder. A later value is a stronger sign that the folder's name means what it seems to.
type Ignoring int

const (
	// NotIgnored is a folder that git tracks, or would.
	NotIgnored Ignoring = iota
	// IgnoredWithAll is one that is ignored with all that is beside it, as data/build is by data/ or data/*.
	IgnoredWithAll
	// IgnoredByName is one that a pattern picks out.
	IgnoredByName
)

// otherName is one that only a wildcard matches.
const otherName = "any other name"

// IgnoringOf returns how the rules at a repository's root treat a folder in it.
func IgnoringOf(rules project.Ignore, name string) Ignoring {
	switch {
	case !rules.Ignored(name, true):
		return NotIgnored
	case rules.Excluded(filepath.Join(filepath.Dir(name), otherName), true):
		return IgnoredWithAll
	default:
		return IgnoredByName
	}
}

// rule names folders that a tool makes again.
type rule struct {
	names string
	// needs is how git has to treat the folder. It is [NotIgnored] if nobody gives a folder of their own such a name.
	needs Ignoring
	// beside, if set, lists files of which one has to stand beside the folder, as the sign of the tool that made it.
	beside string
}

// folders is the table of dependencies, build output and caches. Names may be patterns.
var folders = []rule{
	{names: `node_modules bower_components jspm_packages .pnpm-store .npm .next .nuxt .svelte-kit .astro .angular .turbo .vite
		.parcel-cache .docusaurus .expo .nyc_output __pycache__ .venv .tox .nox .eggs *.egg-info .mypy_cache .pytest_cache .ruff_cache
		.hypothesis site-packages .gradle .dart_tool .stack-work dist-newstyle .zig-cache zig-out elm-stuff DerivedData .ccls-cache .cache`},
	{needs: IgnoredByName, names: outputNames},
	{needs: IgnoredWithAll, names: outputNames, beside: manifests},
	{needs: IgnoredWithAll, names: `cache _build .build .output .nx .direnv .serverless .terragrunt-cache .sass-cache .ipynb_checkpoints
		htmlcov cmake-build-* bazel-* storybook-static playwright-report`},
	{needs: IgnoredByName, names: "out lib esm cjs .yarn", beside: "package.json tsconfig.json"},
	{needs: IgnoredWithAll, names: "vendor", beside: "go.mod composer.json Gemfile Cargo.toml"},
	{needs: IgnoredByName, names: "bin out", beside: "go.mod Makefile pom.xml build.gradle build.gradle.kts"},
	{needs: IgnoredWithAll, names: "bin obj packages", beside: "*.csproj *.fsproj *.sln"},
	{needs: IgnoredWithAll, names: "target", beside: "Cargo.toml pom.xml *.sbt build.properties project.clj deps.edn dbt_project.yml"},
	{needs: IgnoredWithAll, names: "deps", beside: "mix.exs"},
	{needs: IgnoredByName, names: "public resources", beside: "hugo.toml hugo.yaml gatsby-config.*"},
	{needs: IgnoredByName, names: "site", beside: "mkdocs.yml"},
	{needs: IgnoredWithAll, names: "Library Temp", beside: "ProjectSettings"},
	{needs: IgnoredWithAll, names: ".terraform", beside: "*.tf"},
}

const (
	// outputNames are also words that people use for their data.
	outputNames = "build builds dist dist-* coverage test-results _site Pods"
	// manifests are the files that show a folder to be one in which something is built.
	manifests = `package.json pyproject.toml setup.py Cargo.toml go.mod pom.xml build.gradle* build.sbt CMakeLists.txt meson.build
		Gemfile Podfile pubspec.yaml`
	pythonSources = "pyproject.toml requirements*.txt *.py *.ipynb"
)

// dependencies are those of the folders that a package manager fills.
var dependencies = strings.Fields(`node_modules bower_components .venv vendor deps Pods`)

// marker is a file that a tool puts inside a folder that it owns, whatever that is called.
type marker struct {
	name string
	// sources show that the tool was run in someone's own folder, as by `cmake .` or `python -m venv .`.
	sources string
}

var markers = []marker{
	{"CACHEDIR.TAG", pythonSources}, {"pyvenv.cfg", pythonSources}, {"conda-meta", pythonSources}, {"CMakeCache.txt", "CMakeLists.txt"},
}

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

// Folder reports whether a tool makes the folder at an absolute path again. ignoring is asked only if the folder's name leaves that open.
func (t Table) Folder(path string, ignoring func() Ignoring) bool {
	if generated, listed := t.lookUp(path); listed {
		return generated
	}
	ignoring = sync.OnceValue(ignoring)
	fits := func(r rule) bool {
		return matchesAny(strings.Fields(r.names), filepath.Base(path)) && (r.needs == NotIgnored || ignoring() >= r.needs) &&
			(r.beside == "" || holdsAny(filepath.Dir(path), r.beside))
	}
	has := func(name string) bool {
		_, err := os.Lstat(filepath.Join(path, name))
		return err == nil
	}
	isMarked := func(m marker) bool { return has(m.name) && !holdsAny(path, m.sources) }
	return (slices.ContainsFunc(folders, fits) || slices.ContainsFunc(markers, isMarked)) && !has(".git")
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
	isCertain := func(r rule) bool { return r.needs == NotIgnored && matchesAny(strings.Fields(r.names), name) }
	return matchesAny(files, name) || slices.ContainsFunc(folders, isCertain)
}

// AmongDependencies reports whether a path is in a folder of other people's packages, as opposed to build output or a cache.
// There, a package may be a checkout in which the user mends it.
func AmongDependencies(path string) bool {
	for dir := range version.Above(path) {
		if _, err := os.Lstat(filepath.Join(dir, "pyvenv.cfg")); err == nil || slices.Contains(dependencies, filepath.Base(dir)) {
			return true
		}
	}
	return false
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
