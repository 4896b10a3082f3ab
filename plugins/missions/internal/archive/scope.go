package archive

import (
	"fmt"
	"slices"
)

// Scope is the project that a call comes from, and what the caller may see.
type Scope struct {
	Project string
	// Former are the paths that the project's folder had before it was moved.
	Former []string
	// All says that the caller may see every project's missions, and those that name none.
	All bool
}

// Sees reports whether the caller may see what belongs to project, which is empty for a record that names none.
func (s Scope) Sees(project string) bool { return s.All || slices.Contains(s.Paths(), project) }

// Paths returns every path under which the project's missions are recorded, the present one first.
func (s Scope) Paths() []string { return append([]string{s.Project}, s.Former...) }

// Require returns an error unless the caller may see the named thing of that project.
func (s Scope) Require(name, project string) error {
	if s.Sees(project) {
		return nil
	}
	return fmt.Errorf("%s is not this project's: the user can open it with plugdeck missions, "+
		"or set plugins.missions.options.all_projects: true in their own configuration", name)
}

// join returns the project of a mission that continues a history that the caller named.
// A history keeps its project, and one that names none becomes the caller's.
func (s Scope) join(name, project string) (string, error) {
	if project == "" {
		return s.Project, nil
	}
	return project, s.Require(name, project)
}
