package register

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/internal/bom"
	"plugdeck/internal/folderid"
	"plugdeck/sdk/claude"
)

// SharedScope is the --scope of the hooks that all locally registered projects
// share. They are in the user's settings, where no git command can remove them,
// so the client runs them everywhere and they must look the project up.
const SharedScope claude.Scope = "registered"

const listFormat = 1

// Project is one project that is registered in the local scope.
type Project struct {
	Path string `json:"path"`
	// FolderID finds the folder again after it is renamed. It is empty where the file system cannot tell.
	FolderID string `json:"folder_id,omitempty"`
	// Config is the file that --config named, or empty.
	Config string `json:"config,omitempty"`
	// Hooks is what its plugins want. The shared hooks let through what any project wants.
	Hooks matchers `json:"hooks"`
}

// projectList is the content of [listFile].
type projectList struct {
	Format int `json:"format"`
	// Executable is what the shared hooks run.
	Executable string `json:"executable"`
	// HooksExisted is how many keys of the path to our hooks the user's settings had before the first project.
	HooksExisted int       `json:"hooks_existed"`
	Projects     []Project `json:"projects"`
}

// listFile lies beside the settings that hold the shared hooks, so a hook finds
// it whatever data folder or configuration its environment names.
func listFile() claude.File {
	return claude.File{Path: filepath.Join(claude.Dir(), "plugdeck-projects.json")}
}

func userSettings() claude.File { return claude.Settings(claude.User, "") }

func readList() (projectList, error) {
	document, err := listFile().Read()
	if err != nil {
		return projectList{}, err
	}
	list, err := parseList(document)
	if err != nil {
		return list, fmt.Errorf("%s: %w", listFile().Path, err)
	}
	return list, nil
}

func parseList(document []byte) (projectList, error) {
	list := projectList{Format: listFormat}
	document = bytes.TrimSpace(bom.Decode(document))
	if len(document) == 0 {
		return list, nil
	}
	if err := json.Unmarshal(document, &list); err != nil {
		return list, fmt.Errorf("it is damaged (%w): mend it, or remove it and run plugdeck register in each project", err)
	}
	if list.Format > listFormat {
		return list, fmt.Errorf("it has format %d and this plugdeck reads format %d: upgrade plugdeck", list.Format, listFormat)
	}
	return list, nil
}

// at returns the project that is registered under exactly this path, or nil.
func (l *projectList) at(path string) *Project {
	if i := slices.IndexFunc(l.Projects, func(p Project) bool { return p.Path == path }); i >= 0 {
		return &l.Projects[i]
	}
	return nil
}

// remove takes out the project at path, also under a name that its folder had earlier.
func (l *projectList) remove(path string) {
	id := folderid.Of(path)
	l.Projects = slices.DeleteFunc(l.Projects, func(p Project) bool { return p.Path == path || p.hasID(id) })
}

// put adds or replaces a project. The list stays sorted, so that registering again changes no byte.
func (l *projectList) put(project Project) {
	l.remove(project.Path)
	i, _ := slices.BinarySearchFunc(l.Projects, project, func(a, b Project) int { return strings.Compare(a.Path, b.Path) })
	l.Projects = slices.Insert(l.Projects, i, project)
}

func (p Project) hasID(id string) bool { return id != "" && p.FolderID == id }

// listSteps makes a change to the list, and then gives the user's settings the
// hooks that the listed projects want. change must be safe to repeat: the second
// step makes it again, since in a dry run the first has written nothing.
func listSteps(change func(*projectList)) []step {
	changeList := func(old []byte) ([]byte, error) {
		list, err := parseList(old)
		if err != nil {
			return nil, err
		}
		change(&list)
		if old == nil && len(list.Projects) == 0 {
			return nil, nil
		}
		encoded, err := json.MarshalIndent(list, "", "  ")
		return append(encoded, '\n'), err
	}
	changeHooks := func(old []byte) ([]byte, error) {
		list, err := readList()
		if err != nil {
			return nil, err
		}
		change(&list)
		if len(list.Projects) == 0 {
			return removeHooks(old, SharedScope, list.HooksExisted)
		}
		var wanted matchers
		for _, project := range list.Projects {
			wanted = wanted.widened(project.Hooks)
		}
		return setHooks(old, SharedScope, wanted.hooks(launch{executable: list.Executable}.hookCommand(SharedScope)))
	}
	return []step{{listFile(), "the project's entry", changeList}, {userSettings(), "the hooks", changeHooks}}
}

// removeListIfEmpty leaves nothing of ours behind after the last project.
func removeListIfEmpty() {
	if list, err := readList(); err == nil && len(list.Projects) == 0 && os.Remove(listFile().Path) == nil {
		removeIfEmpty(userSettings(), list.HooksExisted)
	}
}

// Projects returns the paths of the projects that the shared hooks act in.
func Projects() ([]string, error) {
	list, err := readList()
	var paths []string
	for _, project := range list.Projects {
		paths = append(paths, project.Path)
	}
	return paths, err
}
