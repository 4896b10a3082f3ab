package dependency

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/pelletier/go-toml/v2"

	"plugdeck/sdk/project"
)

type pythonManifest struct {
	place
	finder *Finder
	// names are the declared dependencies, and installed has the metadata folder of each distribution. Both are normalised.
	names     []string
	installed map[string]string
	// requirements is the first requirements file that declares each name.
	requirements map[string]string
}

func (f *Finder) pythonManifest(at place) manifest {
	m := pythonManifest{place: at, finder: f, installed: map[string]string{}, requirements: map[string]string{}}
	for _, name := range []string{"pyproject.toml", "Pipfile"} {
		m.names = append(m.names, *cmp.Or(parse(f, filepath.Join(at.dir, name), decodePyproject), &nameList{})...)
	}
	for _, file := range slices.Concat(glob(at.dir, requirementsFiles), glob(at.dir, requirementsFolder+"/*.txt")) {
		relative, err := filepath.Rel(at.dir, project.Resolve(filepath.Dir(file)))
		if err != nil || !filepath.IsLocal(relative) { // The folder is a link that leads elsewhere.
			continue
		}
		for _, name := range *cmp.Or(parse(f, file, decodeRequirements), &nameList{}) {
			m.names = append(m.names, name)
			m.requirements[name] = cmp.Or(m.requirements[name], filepath.Join(relative, filepath.Base(file)))
		}
	}
	var named []string
	for _, file := range glob(at.dir, "environment.y*ml") {
		if conda := parse(f, file, decodeConda); conda != nil {
			m.names, named = append(m.names, conda.names()...), append(named, condaPrefix(conda.Name))
		}
	}
	// What is this folder's own comes before what a folder above it has, and that before what the shell has activated.
	for _, environment := range slices.Concat([]string{localEnvironment(place{at.dir, at.dir}), poetryEnvironment(at.dir)}, named,
		[]string{localEnvironment(at), os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX")}) {
		if site := sitePackages(environment); site != "" {
			m.readSite(site)
			if len(m.names) == 0 && localEnvironment(at) != "" {
				m.names = sortedNames(m.installed)
			}
			for _, inherited := range inheritedSites(environment) {
				m.readSite(inherited)
			}
			break
		}
	}
	slices.Sort(m.names)
	m.names = slices.Compact(m.names)
	return m
}

// readSite adds the distributions of a folder, except those that an earlier folder has.
func (m pythonManifest) readSite(site string) {
	entries, _ := os.ReadDir(site) // A folder that cannot be read has nothing installed.
	for _, entry := range entries {
		if ext := path.Ext(entry.Name()); entry.IsDir() && (ext == ".dist-info" || ext == ".egg-info") {
			name, _, _ := strings.Cut(strings.TrimSuffix(entry.Name(), ext), "-")
			name = strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(name))
			if earlier := m.installed[name]; earlier == "" || filepath.Dir(earlier) == site {
				m.installed[name] = filepath.Join(site, entry.Name())
			}
		}
	}
}

func (m pythonManifest) declared() []string { return m.names }

// fullName takes the name that is imported, as yaml is for PyYAML.
func (m pythonManifest) fullName(short string) string {
	top, _, _ := strings.Cut(short, ".")
	if m.installed[normalise(top)] != "" {
		return top
	}
	for _, name := range slices.Concat(m.names, sortedNames(m.installed)) {
		if slices.Contains(m.importNames(name), top) {
			return name
		}
	}
	return ""
}

// importNames returns the top-level packages and modules of a distribution.
func (m pythonManifest) importNames(name string) []string {
	metadata := m.installed[name]
	if metadata == "" {
		return nil
	}
	// The list is remembered for as long as one of the files that it is made from stays the same.
	decode := func(_ []byte, into *nameList) error {
		for _, file := range installedFiles(metadata) {
			top := strings.TrimSuffix(strings.TrimSuffix(file, "/__init__.py"), ".py")
			if top != file && !strings.Contains(top, "/") && !slices.Contains([]string{"test", "tests", "docs", "examples"}, top) {
				*into = append(*into, strings.ToLower(top))
			}
		}
		return nil
	}
	if names := parse(m.finder, filepath.Join(metadata, "RECORD"), decode); names != nil {
		return *names
	}
	return *cmp.Or(parse(m.finder, filepath.Join(metadata, "top_level.txt"), decode), &nameList{})
}

func (m pythonManifest) find(name string) (Package, bool) {
	p := Package{Ecosystem: Python, Name: normalise(name)}
	metadata := m.installed[p.Name]
	if metadata == "" {
		p.Install = m.command(m.installer(p.Name))
		return p, slices.Contains(m.names, p.Name)
	}
	parts := append(strings.Split(strings.TrimSuffix(filepath.Base(metadata), path.Ext(metadata)), "-"), "")
	p.Version = versionOr(parts[1])
	p.Dir = filepath.Dir(metadata)
	p.marker = metadata
	if dir := m.editableFolder(p.Name, metadata); dir != "" {
		p.Dir, p.Local = dir, true
	}
	return p, true
}

// directURL is the file in which an installer records where a distribution came from.
type directURL struct {
	URL     string
	DirInfo struct{ Editable bool } `json:"dir_info"`
}

// pyprojectName is what a pyproject.toml calls its own distribution.
type pyprojectName struct {
	Project struct{ Name string }
	Tool    struct{ Poetry struct{ Name string } }
}

// editableFolder returns the working copy that `pip install -e` has linked, or "". The folder's own files must name the distribution.
func (m pythonManifest) editableFolder(name, metadata string) string {
	origin := parse(m.finder, filepath.Join(metadata, "direct_url.json"), func(content []byte, into *directURL) error {
		return json.Unmarshal(content, into)
	})
	if origin == nil || !origin.DirInfo.Editable {
		return ""
	}
	address, err := url.Parse(origin.URL)
	if err != nil || !filepath.IsAbs(address.Path) {
		return ""
	}
	dir := project.Resolve(address.Path)
	var own pyprojectName
	_ = toml.Unmarshal(readRegular(filepath.Join(dir, "pyproject.toml")), &own) // One that does not parse names nothing.
	names := []string{own.Project.Name, own.Tool.Poetry.Name}
	for _, file := range []string{"setup.py", "setup.cfg"} {
		for _, match := range setupName.FindAllSubmatch(readRegular(filepath.Join(dir, file)), -1) {
			names = append(names, string(match[1]))
		}
	}
	if project.Scannable(dir) != nil || !slices.ContainsFunc(names, func(other string) bool { return normalise(other) == name }) {
		return ""
	}
	return dir
}

func (m pythonManifest) installer(name string) string {
	switch conda := glob(m.dir, "environment.y*ml"); {
	case m.nearest("uv.lock") != "":
		return "uv sync"
	case m.nearest("poetry.lock") != "":
		return "poetry install"
	case m.nearest("Pipfile") != "":
		return "pipenv install"
	case m.requirements[name] != "":
		return "pip install -r " + shellescape.Quote(m.requirements[name])
	case len(conda) > 0:
		return "conda env update -f " + shellescape.Quote(filepath.Base(conda[0]))
	}
	return "pip install " + name
}

// installedFiles lists a distribution's files, relative to site-packages. Without a RECORD it goes by the top-level packages.
func installedFiles(metadata string) (files []string) {
	reader := csv.NewReader(strings.NewReader(string(readRegular(filepath.Join(metadata, "RECORD")))))
	reader.FieldsPerRecord, reader.LazyQuotes = -1, true
	for row, err := reader.Read(); err == nil; row, err = reader.Read() {
		files = append(files, row[0])
	}
	if len(files) > 0 {
		return files
	}
	site := os.DirFS(filepath.Dir(metadata))
	for top := range strings.FieldsSeq(string(readRegular(filepath.Join(metadata, "top_level.txt")))) {
		files = append(files, top+".py")
		_ = fs.WalkDir(site, top, func(name string, _ fs.DirEntry, err error) error { // A single module has no folder to walk.
			files = append(files, name)
			return err
		})
	}
	return files
}
