package dependency

import (
	"archive/zip"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/plugins/docs/internal/source"
	"plugdeck/sdk/project"
)

// File is a file of a package that is read.
type File struct {
	// Path is relative to the package, with slashes.
	Path string
	Role Role
}

// Role is what a file is read for. Files are listed in this order.
type Role int

// The roles.
const (
	Document Role = iota
	// Comments is the code of an npm package whose .d.ts files are its API. They often lack the comments that the code has.
	Comments
	API
)

// Files is an open package. It reads nothing outside the package, and follows no link to a file.
type Files struct {
	// List is by role. Within a role the shallower files come first, so a copy follows its original.
	List   []File
	root   fs.FS
	closer io.Closer
	// readme is the path of the metadata whose body is a Python package's README.
	readme string
}

// pythonReadme is the name under which the body of a Python package's metadata is listed.
const pythonReadme = "README.md"

func (p Package) open() (*Files, error) {
	archive, inside, isZipped := splitZip(p.Dir)
	if !isZipped {
		root, err := os.OpenRoot(p.Dir)
		if err != nil {
			return nil, err
		}
		return &Files{root: root.FS(), closer: root}, nil
	}
	if info, err := os.Stat(archive); err != nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a zip file", archive)
	}
	reader, err := zip.OpenReader(archive)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", archive, err)
	}
	root, err := fs.Sub(reader, inside)
	if err != nil {
		return nil, errors.Join(err, reader.Close())
	}
	return &Files{root: root, closer: reader}, nil
}

// readFile returns one file of the package, or nil.
func (p Package) readFile(name string) []byte {
	files, err := p.open()
	if err != nil {
		return nil
	}
	defer files.Close()
	content, _ := files.Read(name)
	return content
}

// Open lists the package's documents and API.
func (p Package) Open(ctx context.Context) (*Files, error) {
	files, err := p.open()
	if err != nil {
		return nil, err
	}
	names, err := p.names(ctx, files)
	if err != nil {
		return nil, errors.Join(err, files.Close())
	}
	if p.Local {
		names = p.withoutPrivateFiles(names)
	}
	hasTypes := slices.ContainsFunc(names, isTypeDeclaration)
	for _, name := range names {
		if isDocument(name) {
			files.List = append(files.List, File{name, Document})
		} else if p.isAPI(name, hasTypes) {
			files.List = append(files.List, File{name, API})
		}
	}
	if p.Ecosystem == NPM && hasTypes && !p.Local {
		files.List = append(files.List, commentedCode(names)...)
	}
	slices.SortFunc(files.List, func(a, b File) int {
		depth := strings.Count(a.Path, "/") - strings.Count(b.Path, "/")
		return cmp.Or(cmp.Compare(a.Role, b.Role), depth, cmp.Compare(len(a.Path), len(b.Path)), cmp.Compare(a.Path, b.Path))
	})
	files.List = slices.Compact(files.List)
	return files, nil
}

// withoutPrivateFiles leaves out the files of a working copy that git ignores, such as notes
// and local settings. Its .d.ts files stay, since they are built and so are ignored too.
func (p Package) withoutPrivateFiles(names []string) []string {
	root := project.Root(p.Dir)
	ignore := project.NewIgnore(root)
	base, _ := filepath.Rel(root, p.Dir) // Both are absolute.
	return slices.DeleteFunc(names, func(name string) bool {
		isRead := isDocument(name) || p.isAPI(name, false)
		return isRead && !isTypeDeclaration(name) && ignore.Ignored(path.Join(base, name), false)
	})
}

func (p Package) names(ctx context.Context, files *Files) (names []string, err error) {
	if p.Ecosystem == Python && !p.Local {
		files.readme = filepath.Base(p.marker) + "/METADATA"
		if strings.HasSuffix(p.marker, ".egg-info") {
			files.readme = filepath.Base(p.marker) + "/PKG-INFO"
		}
		return append(slices.DeleteFunc(installedFiles(p.marker), func(name string) bool {
			folders := strings.Split(path.Dir(name), "/")
			return !fs.ValidPath(name) || slices.ContainsFunc(folders[1:], func(folder string) bool { return skipsFolder(Python, folder) })
		}), pythonReadme), nil
	}
	err = fs.WalkDir(files.root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case name == ".":
			return err
		case entry.IsDir() && (p.flat || skipsFolder(p.Ecosystem, entry.Name()) || p.isOtherModule(files, name)):
			return fs.SkipDir
		case entry.Type().IsRegular():
			names = append(names, name)
		}
		return ctx.Err()
	})
	return names, err
}

// isOtherModule reports whether a folder of a working copy is a Go module of its own, or a Python environment.
func (p Package) isOtherModule(files *Files, folder string) bool {
	marker := map[Ecosystem]string{Go: "go.mod", Python: "pyvenv.cfg"}[p.Ecosystem]
	if marker == "" || !p.Local {
		return false
	}
	_, err := fs.Stat(files.root, folder+"/"+marker)
	return err == nil
}

// skipsFolder reports whether a folder holds tests, tools or other people's packages.
func skipsFolder(ecosystem Ecosystem, name string) bool {
	skipped := []string{"node_modules", "vendor", "_vendor", "testdata", "fixtures", "__tests__", "__pycache__", "benchmarks"}
	switch ecosystem {
	case Go:
		skipped = append(skipped, "internal", "cmd", "example", "examples", "_example", "_examples", "_asm", "_gen")
	case Cargo:
		skipped = append(skipped, "target", "tests", "benches", "examples")
	case Python:
		skipped = append(skipped, "tests")
	case NPM:
		skipped = append(skipped, "tests", "test", "coverage")
	}
	return name[0] == '.' || slices.Contains(skipped, name)
}

// isDocument leaves out what is written for a package's contributors and for their agents.
func isDocument(name string) bool {
	base := strings.ToLower(path.Base(name))
	ext := path.Ext(base)
	startsWith := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(base, prefix) })
	}
	switch {
	case startsWith("license", "licence", "notice", "contribut", "code_of_conduct", "code-of-conduct", "authors", "third"):
		return false
	case slices.Contains([]string{"claude.md", "agents.md", "gemini.md", "skill.md"}, base):
		return false
	case ext == "" || ext == ".txt":
		return slices.Contains([]string{"readme", "changelog", "changes", "history", "news"}, strings.TrimSuffix(base, ext))
	}
	return slices.Contains([]string{".md", ".mdx", ".markdown", ".rst"}, ext)
}

func isTypeDeclaration(name string) bool {
	return strings.HasSuffix(name, ".d.ts") || strings.HasSuffix(name, ".d.mts") || strings.HasSuffix(name, ".d.cts")
}

// isAPI takes an npm package's code for its API only if it ships no declarations.
func (p Package) isAPI(name string, hasTypes bool) bool {
	switch ext := path.Ext(name); p.Ecosystem {
	case Go:
		return ext == ".go" && !strings.HasSuffix(name, "_test.go")
	case Python:
		return ext == ".py" || ext == ".pyi"
	case Cargo:
		return ext == ".rs" && name != "build.rs"
	default:
		return isTypeDeclaration(name) || isScript(name) && (!hasTypes || p.Local)
	}
}

func isScript(name string) bool {
	isBuiltOrTest := strings.Contains(name, ".min.") || strings.Contains(name, ".test.") || strings.Contains(name, ".spec.")
	isCode := slices.Contains([]string{".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".tsx"}, path.Ext(name))
	return isCode && !isBuiltOrTest && !isTypeDeclaration(name)
}

// commentedCode returns a package's TypeScript, or else its JavaScript. It returns nothing if there is too much to read in passing.
func commentedCode(names []string) []File {
	const most = 500
	var typed, plain []File
	for _, name := range names {
		if isScript(name) && strings.Contains(path.Ext(name), "ts") {
			typed = append(typed, File{name, Comments})
		} else if isScript(name) {
			plain = append(plain, File{name, Comments})
		}
	}
	if len(typed) == 0 {
		typed = plain
	}
	if len(typed) > most {
		return nil
	}
	return typed
}

// Read returns a regular file of at most [source.MaxFile] bytes.
func (f *Files) Read(name string) ([]byte, error) {
	if name == pythonReadme && f.readme != "" {
		metadata, err := f.Read(f.readme)
		_, body, _ := strings.Cut(strings.ReplaceAll(string(metadata), "\r\n", "\n"), "\n\n")
		return []byte(body), err
	}
	info, err := fs.Lstat(f.root, name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("not a regular file")
	case info.Size() > source.MaxFile:
		return nil, fmt.Errorf("larger than %d MB", source.MaxFile>>20)
	}
	return fs.ReadFile(f.root, name)
}

// Close closes the package.
func (f *Files) Close() error { return f.closer.Close() }

// Digest identifies the content of the listed files. A version number could not, since
// a project can hold a patched or a forged copy, which other projects must not be served.
func (f *Files) Digest(ctx context.Context) (string, error) {
	hash := sha256.New()
	for _, file := range f.List {
		content, _ := f.Read(file.Path) // Indexing reports a file that cannot be read.
		fmt.Fprintf(hash, "%q %d\n", file.Path, len(content))
		hash.Write(content)
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
	}
	return fmt.Sprintf("%.12x", hash.Sum(nil)), nil
}

// Stamp changes when the package is installed again, and when a file of a working copy changes.
func (p Package) Stamp(ctx context.Context) (string, error) {
	if !p.Local {
		return source.Stamp(p.marker)
	}
	files, err := p.Open(ctx)
	if err != nil {
		return "", err
	}
	defer files.Close()
	hash := sha256.New()
	for _, file := range files.List {
		stamp, _ := source.Stamp(filepath.Join(p.Dir, file.Path)) // A file that has just gone has none.
		fmt.Fprintf(hash, "%q %s\n", file.Path, stamp)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), nil
}
