package archive

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/plugins/missions"
)

// Discussion is the shared history of one topic in one project.
type Discussion struct {
	Path string
	// Topic and Project mark its turns, since a file can hold those of others too.
	Topic, Project string
	Turns          []Turn
	// Damaged counts the lines that could not be read.
	Damaged int
	// Ownerless names a history of the same topic that belongs to no project, when this one is new.
	Ownerless string
}

// openDiscussion reads a file's turns on a topic: those of the project, and those that name none.
func openDiscussion(path, topic, project string) (Discussion, error) {
	turns, damaged, err := readDiscussion(path)
	turns = slices.DeleteFunc(turns, func(t Turn) bool { return cmp.Or(t.Topic, topic) != topic || cmp.Or(t.Project, project) != project })
	return Discussion{Path: path, Topic: topic, Project: project, Turns: turns, Damaged: damaged}, err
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

// Discussion returns what has been said of a topic in the caller's project, wherever its folder was then.
func (f Folder) Discussion(topic string, scope Scope) (Discussion, error) {
	for _, project := range scope.Paths() {
		if discussion, err := f.discussionIn(topic, project); err != nil || len(discussion.Turns) > 0 {
			return discussion, err
		}
	}
	return f.discussionIn(topic, scope.Project)
}

// discussionIn returns what has been said of a topic under one path. A new history gets the
// topic's plain file name, unless that file holds turns that are not this project's.
func (f Folder) discussionIn(topic, project string) (Discussion, error) {
	key := topicKey(topic)
	paths := f.discussionFiles(key)
	plain := paths[len(paths)-1]
	apart := fmt.Sprintf("%s-%.4x.jsonl", strings.TrimSuffix(plain, ".jsonl"), sha256.Sum256([]byte(project)))
	fresh := Discussion{Path: plain, Topic: key, Project: project}
	for _, path := range append(paths, apart) {
		discussion, err := openDiscussion(path, key, project)
		if err != nil || slices.ContainsFunc(discussion.Turns, func(t Turn) bool { return t.Project == project }) {
			return discussion, err
		}
		if len(discussion.Turns) > 0 {
			fresh.Ownerless = filepath.Base(path)
		}
	}
	turns, _, err := readDiscussion(plain)
	if slices.ContainsFunc(turns, func(t Turn) bool { return t.Project != project }) {
		fresh.Path = apart
	}
	return fresh, err
}

// NamedDiscussion returns the history that the caller named, by its file or by the id of a mission in it.
// If the file has nothing on the topic, it returns the file's latest topic.
func (f Folder) NamedDiscussion(name, topic string, scope Scope) (Discussion, error) {
	if r, err := f.Load(name); err == nil && r.Kind == missions.Brainstorm {
		return f.discussionOf(r, scope)
	}
	path := f.findDiscussion(name)
	turns, _, err := readDiscussion(path)
	if err != nil {
		return Discussion{}, err
	}
	if len(turns) == 0 {
		return Discussion{}, fmt.Errorf("there is no conversation %q: claude_command_conversations_list gives their paths", name)
	}
	key := topicKey(topic)
	if !slices.ContainsFunc(turns, func(t Turn) bool { return t.Topic == key }) {
		key = cmp.Or(turns[len(turns)-1].Topic, key)
	}
	project, err := scope.join(name, projectOf(turns))
	if err != nil {
		return Discussion{}, err
	}
	return openDiscussion(path, key, project)
}

// discussionOf returns the history that a brainstorm took part in.
func (f Folder) discussionOf(r *Record, scope Scope) (Discussion, error) {
	path := f.findDiscussion(r.ConversationFile)
	if r.ConversationFile == "" { // claude-command does not always record it.
		ownerless, err := f.discussionIn(r.Topic, "")
		if err != nil {
			return Discussion{}, err
		}
		path = ownerless.Path
	}
	turns, _, err := readDiscussion(path)
	if err != nil {
		return Discussion{}, err
	}
	project, err := scope.join(r.ID, cmp.Or(r.Project, projectOf(turns)))
	if err != nil {
		return Discussion{}, err
	}
	return openDiscussion(path, topicKey(r.Topic), project)
}

// findDiscussion returns the path of a history's file. Only the base name counts, so it cannot point outside the folder.
func (f Folder) findDiscussion(name string) string {
	file := strings.TrimSuffix(filepath.Base(name), ".jsonl") + ".jsonl"
	if path := f.path(topicsFolder, file); exists(path) && filepath.Base(filepath.Dir(name)) != "conversations" {
		return path
	}
	return f.path("conversations", file)
}

// AddToDiscussion adds a turn to a shared history.
func (f Folder) AddToDiscussion(ctx context.Context, discussion Discussion, turn Turn) error {
	turn.Topic, turn.Project = discussion.Topic, discussion.Project
	return f.appendTurns(ctx, []Turn{turn}, discussion.Path)
}
