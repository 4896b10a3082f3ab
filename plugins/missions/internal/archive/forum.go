package archive

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Forum is the shared history of one topic in one project.
type Forum struct {
	Path string
	// Topic and Project mark its turns, since a file can hold those of others too.
	Topic, Project string
	Turns          []Turn
	// Damaged counts the lines that could not be read.
	Damaged int
	// Unclaimed names a history of the same topic that belongs to no project, when this one is new.
	Unclaimed string
}

// openForum reads a file's turns on a topic: those of the project, and those that name none.
func openForum(path, topic, project string) (Forum, error) {
	turns, damaged, err := readForum(path)
	turns = slices.DeleteFunc(turns, func(t Turn) bool { return cmp.Or(t.Topic, topic) != topic || cmp.Or(t.Project, project) != project })
	return Forum{Path: path, Topic: topic, Project: project, Turns: turns, Damaged: damaged}, err
}

// projectOf returns the first project that the turns name, or "".
func projectOf(turns []Turn) string {
	for _, turn := range turns {
		if turn.Project != "" {
			return turn.Project
		}
	}
	return ""
}

// Forum returns what has been said of a topic in a project. A new history gets the
// topic's plain file name, unless that file holds turns that are not this project's.
func (f Folder) Forum(topic, project string) (Forum, error) {
	key := topicKey(topic)
	paths := f.forumFiles(key)
	plain := paths[len(paths)-1]
	apart := fmt.Sprintf("%s-%.4x.jsonl", strings.TrimSuffix(plain, ".jsonl"), sha256.Sum256([]byte(project)))
	fresh := Forum{Path: plain, Topic: key, Project: project}
	for _, path := range append(paths, apart) {
		forum, err := openForum(path, key, project)
		if err != nil || slices.ContainsFunc(forum.Turns, func(t Turn) bool { return t.Project == project }) {
			return forum, err
		}
		if len(forum.Turns) > 0 {
			fresh.Unclaimed = filepath.Base(path)
		}
	}
	turns, _, err := readForum(plain)
	if slices.ContainsFunc(turns, func(t Turn) bool { return t.Project != project }) {
		fresh.Path = apart
	}
	return fresh, err
}

// NamedForum returns the history that is named outright, by its file or by the id of a mission in it.
// If the file has nothing on the topic, it returns the file's latest topic.
func (f Folder) NamedForum(name, topic string, scope Scope) (Forum, error) {
	if r, err := f.Load(name); err == nil && r.Kind == Brainstorm {
		return f.forumOf(r, scope)
	}
	path := f.findForum(name)
	turns, _, err := readForum(path)
	if err != nil {
		return Forum{}, err
	}
	if len(turns) == 0 {
		return Forum{}, fmt.Errorf("there is no conversation %q: claude_command_conversations_list gives their paths", name)
	}
	key := topicKey(topic)
	if !slices.ContainsFunc(turns, func(t Turn) bool { return t.Topic == key }) {
		key = cmp.Or(turns[len(turns)-1].Topic, key)
	}
	project, err := scope.join(name, projectOf(turns))
	if err != nil {
		return Forum{}, err
	}
	return openForum(path, key, project)
}

// forumOf returns the history that a brainstorm took part in.
func (f Folder) forumOf(r *Record, scope Scope) (Forum, error) {
	path := f.findForum(r.ConversationFile)
	if r.ConversationFile == "" { // claude-command does not always record it.
		unclaimed, err := f.Forum(r.Topic, "")
		if err != nil {
			return Forum{}, err
		}
		path = unclaimed.Path
	}
	turns, _, err := readForum(path)
	if err != nil {
		return Forum{}, err
	}
	project, err := scope.join(r.ID, cmp.Or(r.Project, projectOf(turns)))
	if err != nil {
		return Forum{}, err
	}
	return openForum(path, topicKey(r.Topic), project)
}

// findForum returns the path of a history's file. Only the base name counts, so it cannot point outside the folder.
func (f Folder) findForum(name string) string {
	file := strings.TrimSuffix(filepath.Base(name), ".jsonl") + ".jsonl"
	if path := f.path(topicsFolder, file); exists(path) && filepath.Base(filepath.Dir(name)) != "conversations" {
		return path
	}
	return f.path("conversations", file)
}

// Converse adds a turn to a shared history.
func (f Folder) Converse(ctx context.Context, forum Forum, turn Turn) error {
	turn.Topic, turn.Project = forum.Topic, forum.Project
	return f.appendTurns(ctx, []Turn{turn}, forum.Path)
}
