// Package dependency finds the packages that a project depends on, as they are on disk.
//
// It reads manifests, lock files and package folders. It runs no program and
// downloads nothing. A project may be a stranger's, so a manifest is read only if it
// is a regular file, and a folder counts as a package only if its own manifest says so.
package dependency

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/sys/unix"

	"plugdeck/internal/bom"
)

// Ecosystem is a kind of package.
type Ecosystem string

// The ecosystems.
const (
	NPM    Ecosystem = "npm"
	Go     Ecosystem = "go"
	Python Ecosystem = "python"
	Cargo  Ecosystem = "cargo"
)

// Variables names the environment variables that say where packages are installed.
func Variables() []string {
	return []string{"GOMODCACHE", "GOPATH", "GOROOT", "GOENV", "CARGO_HOME", "VIRTUAL_ENV", "CONDA_PREFIX"}
}

// Package is a dependency at one version.
type Package struct {
	Ecosystem     Ecosystem
	Name, Version string
	// Dir is where it is installed, or empty if it is not. It may lead into a zip file.
	Dir string
	// Install is the command that installs it, if it is not installed.
	Install string
	// Problem says why it is missing, if no command would install it.
	Problem string
	// Local says that it is a working copy, whose files change without a new version.
	Local bool

	// marker is a file or a folder that an installer replaces with the package.
	marker string
	// flat says that the folders in Dir are other packages.
	flat bool
}

// ID is the first part of the paths of the package's files.
func (p Package) ID() string { return p.Name + "@" + p.Version }

// Missing returns an error that says how to install the package, or nil if it is installed.
func (p Package) Missing() error {
	if p.Dir != "" {
		return nil
	}
	return fmt.Errorf("%s is a dependency, but is not installed: %s", p.Name, cmp.Or(p.Problem, "run `"+p.Install+"`"))
}

// manifest is the dependencies that one file declares.
type manifest interface {
	// declared returns the names of the direct dependencies.
	declared() []string
	// find returns the package of exactly this name, which may be an indirect dependency.
	find(name string) (Package, bool)
	// fullName returns the name of the package that code imports by a short name, or "".
	fullName(short string) string
}

// importer is a manifest whose packages may be imported under names that are unlike their own.
type importer interface {
	// importNames returns, in lower case, the names under which code imports a direct dependency.
	importNames(name string) []string
}

var (
	// validName keeps a manifest's names from leading out of a folder, and from being sentences.
	validName    = regexp.MustCompile(`^@?\w[\w.~+-]*(/\w[\w.~+-]*)*$`)
	validVersion = regexp.MustCompile(`^\w[\w.+!-]{0,99}$`)
	majorSuffix  = regexp.MustCompile(`[/.]v\d+$`)
)

// Title returns a package's name without its host or scope and its major version.
func Title(name string) string { return filepath.Base(majorSuffix.ReplaceAllString(name, "")) }

// ShortNames returns, in lower case, what people call a package: its name, and that name
// without its host or scope, its major version and the mark of its language.
func ShortNames(name string) []string {
	name = strings.ToLower(name)
	last := Title(name)
	bare := last
	for _, prefix := range []string{"go-", "python-", "node-"} {
		bare = strings.TrimPrefix(bare, prefix)
	}
	for _, suffix := range []string{"-go", ".go", ".js", "-rs"} {
		bare = strings.TrimSuffix(bare, suffix)
	}
	names := []string{name, last, bare, strings.ReplaceAll(bare, "-", "_"), bare + ".js", bare + "js"}
	saysLittle := slices.Contains([]string{"core", "client", "sdk", "node"}, last)
	if scope, _, isScoped := strings.Cut(name, "/"); isScoped && scope[0] == '@' && saysLittle {
		return []string{name, scope[1:]} // The scope is then the product's name.
	}
	return names
}

// byShortName returns the first of the names that has a short name.
func byShortName(names []string, short string) string {
	for _, name := range names {
		if slices.Contains(ShortNames(name), short) {
			return name
		}
	}
	return ""
}

// sortedNames returns the valid keys of some maps, each once.
func sortedNames[V any](maps ...map[string]V) (names []string) {
	for _, m := range maps {
		for name := range m {
			if validName.MatchString(name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// versionOr returns a version that can be part of a path, or else "local".
func versionOr(version string) string {
	if validVersion.MatchString(version) {
		return version
	}
	return "local"
}

// place is the folder of a manifest in its project.
type place struct{ root, dir string }

// upward returns dir and the folders above it, as far as the project's root.
func (p place) upward() []string {
	dirs := []string{p.dir}
	for dir := p.dir; len(dir) > len(p.root); {
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

// nearest returns the path of the first file of this name in the folders of [place.upward], or "".
func (p place) nearest(name string) string {
	for _, dir := range p.upward() {
		if path := filepath.Join(dir, name); exists(path) {
			return path
		}
	}
	return ""
}

// command returns a command as it is run from the project's root.
func (p place) command(text string) string {
	if dir, err := filepath.Rel(p.root, p.dir); err == nil && dir != "." {
		return "cd " + shellescape.Quote("./"+dir) + " && " + text
	}
	return text
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// maxManifest is in bytes. Yarn's map of a large project comes near it.
const maxManifest = 64 << 20

// readRegular returns a file's text, or nil if it is missing, a link, a device or a pipe.
func readRegular(path string) []byte {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	content, err := io.ReadAll(io.LimitReader(file, maxManifest))
	if err != nil {
		return nil
	}
	return bom.Decode(content)
}

// glob returns the paths below dir that match a pattern. dir itself is no pattern.
func glob(dir, pattern string) []string {
	escaped := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(dir)
	matches, _ := filepath.Glob(filepath.Join(escaped, pattern)) // The patterns are ours, and well formed.
	return matches
}

// inHome returns a folder that a variable names, or else its default in the home folder.
func inHome(variable, fallback string) string {
	return cmp.Or(os.Getenv(variable), filepath.Join(os.Getenv("HOME"), fallback))
}
