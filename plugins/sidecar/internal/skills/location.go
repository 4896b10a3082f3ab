// Package skills lists, checks, makes, imports and deletes the skills of a scope.
package skills

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"plugdeck/plugins/sidecar/internal/draft"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/sdk/claude"
	"plugdeck/sdk/project"
)

// Main is the file that makes a folder a skill.
const Main = "SKILL.md"

// Location is the skills folder of the project or of the user.
type Location struct {
	Scope claude.Scope
	Dir   string
	// bound is the folder that no link may lead out of.
	bound string
}

// LocationOf returns the user's location for [claude.User], and otherwise the project's.
func LocationOf(scope claude.Scope, root string) Location {
	if scope == claude.User {
		dir := filepath.Join(claude.Dir(), "skills")
		return Location{scope, dir, project.Resolve(dir)}
	}
	return Location{claude.Project, filepath.Join(root, ".claude", "skills"), project.Resolve(root)}
}

// Skill is a folder in a skills folder.
type Skill struct {
	Scope claude.Scope
	// Name is the folder's.
	Name string
	// Link is where the folder leads, if it is a symbolic link.
	Link string
	// File is SKILL.md. If its Err is set, it cannot be edited here.
	File     *instructions.File
	Problems []Problem
}

func (s Location) confined() error {
	if place := project.Resolve(s.Dir); !project.Contains(s.bound, place) || inGit(s.bound, place) {
		return fmt.Errorf("%s is, or lies behind, a symbolic link that leads out of the project or into .git, so it is left alone", s.Dir)
	}
	return nil
}

func inGit(bound, place string) bool {
	return strings.Contains(strings.ToLower(strings.TrimPrefix(place, bound))+"/", "/.git/")
}

// folder returns the place of a skill, which need not exist.
func (s Location) folder(name string) (string, error) {
	if name == "" || name[0] == '.' || strings.ContainsAny(name, "/\x00") {
		return "", fmt.Errorf("%q is not the name of a skill's folder", name)
	}
	return filepath.Join(s.Dir, name), s.confined()
}

// unusedFolder is folder for a name that nothing has, in any letter case.
func (s Location) unusedFolder(name string) (string, error) {
	folder, err := s.folder(name)
	if err != nil {
		return "", err
	}
	entries, _ := os.ReadDir(s.Dir) // the first skill makes the location
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), name) {
			return "", fmt.Errorf("there is already a %s skill named %s, and it was left as it is", s.Scope, entry.Name())
		}
	}
	return folder, nil
}

// File returns a skill's SKILL.md, if links keep it within bounds.
func (s Location) File(name string) (claude.File, error) {
	folder, err := s.folder(name)
	if err != nil {
		return claude.File{}, err
	}
	place := project.Resolve(filepath.Join(folder, Main))
	inside := project.Contains(s.bound, place)
	// A link on the user's location is the user's own doing, unless the location is a clone.
	if _, err := os.Lstat(filepath.Join(s.Dir, ".git")); s.Scope == claude.User && err != nil {
		inside = inside || project.Contains(project.Resolve(folder), place)
	}
	if !inside || inGit(s.bound, place) || !strings.EqualFold(filepath.Ext(place), ".md") {
		return claude.File{}, errors.New("a symbolic link leads to a file that is not this scope's Markdown, so it is not opened here")
	}
	return claude.File{Path: place}, nil
}

// Get returns one skill. What keeps it from being read is among its problems.
func (s Location) Get(name string) (Skill, error) {
	folder, err := s.folder(name)
	if err != nil {
		return Skill{}, err
	}
	if _, err := os.Lstat(folder); err != nil {
		return Skill{}, fmt.Errorf("there is no %s skill named %s", s.Scope, name)
	}
	var content []byte
	file, err := s.File(name)
	if err == nil {
		content, err = file.Read()
	}
	if err == nil && content == nil {
		err = errors.New("its folder has no " + Main + ", in capitals, so it is not loaded")
	} else if err == nil {
		err = draft.Check(string(content))
	}
	skill := Skill{Scope: s.Scope, Name: name}
	skill.Link, _ = os.Readlink(folder) // most are no link
	if err != nil {
		content, skill.Problems = nil, []Problem{{true, err.Error()}}
	} else {
		skill.Problems = Check(name, string(content))
	}
	skill.File = instructions.NewFile("skills/"+name+"/"+Main, instructions.Skill, ".", string(content))
	skill.File.Err = err
	return skill, nil
}

// List returns the skills by name, at most [instructions.MaxFiles] of them.
func (s Location) List() (skills []Skill, err error) {
	if err := s.confined(); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(s.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries[:min(len(entries), instructions.MaxFiles)] {
		if entry.Type().IsRegular() {
			continue
		}
		if skill, err := s.Get(entry.Name()); err == nil { // hidden, or gone meanwhile
			skills = append(skills, skill)
		}
	}
	return skills, nil
}

// Others names up to limit files that a skill has beside SKILL.md.
func (s Location) Others(name string, limit int) (names []string) {
	file, err := s.File(name)
	if err != nil || filepath.Dir(file.Path) != project.Resolve(filepath.Join(s.Dir, name)) {
		return nil // only its own folder is known to be within bounds
	}
	// What cannot be read is left out.
	_ = fs.WalkDir(os.DirFS(filepath.Dir(file.Path)), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || len(names) == limit:
			return fs.SkipAll
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case !entry.IsDir() && name != filepath.Base(file.Path):
			names = append(names, name)
		}
		return nil
	})
	return names
}

// Create writes a new skill, and never replaces anything.
func (s Location) Create(name, description, body string) error {
	source, err := compose(name, description, body)
	if err != nil {
		return err
	}
	return s.place(name, func(staged string) error {
		if err := os.Mkdir(staged, 0o755); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(staged, Main), []byte(source), 0o644)
	})
}

// place has fill make a skill at a hidden path, and then moves it into place in one step.
func (s Location) place(name string, fill func(staged string) error) error {
	folder, err := s.unusedFolder(name)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(project.Resolve(s.Dir), 0o755); err != nil {
		return err
	}
	stage, err := os.MkdirTemp(s.Dir, ".new-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stage)
	if err := fill(filepath.Join(stage, name)); err != nil {
		return err
	}
	return os.Rename(filepath.Join(stage, name), folder) // it refuses to replace a folder
}
