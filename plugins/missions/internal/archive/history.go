package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const contextSuffix = "-context.jsonl"

// Turn is a line of a shared or a private history.
type Turn struct {
	Timestamp string `json:"timestamp"`
	// Thread and Session are set in a private history.
	Thread  string `json:"session_id_claude_command,omitempty"`
	Session string `json:"session_id_claude_cli,omitempty"`
	// Role is user or assistant in a private history, and system or assistant_PROVIDER in a shared one.
	Role    string `json:"role"`
	Content string `json:"content"`
	Model   string `json:"model,omitempty"`
	// Topic tells apart the topics whose slugs, and so files, are the same.
	Topic string `json:"topic,omitempty"`
}

// Speaker reports whether a model said it and, in a shared history, which.
func (t Turn) Speaker() (provider string, isModel bool) {
	provider, isModel = strings.CutPrefix(t.Role, "assistant")
	return strings.TrimPrefix(provider, "_"), isModel
}

func (f Folder) appendTurns(ctx context.Context, turns []Turn, paths ...string) error {
	var lines []any
	for _, turn := range turns {
		turn.Timestamp = time.Now().Format(isoLayout)
		lines = append(lines, turn)
	}
	unlock, err := f.lock(ctx, "conversations", "histories")
	if err != nil {
		return err
	}
	defer unlock()
	for _, path := range paths {
		err = errors.Join(err, appendLines(path, lines...))
	}
	return err
}

// Forum is a topic's shared history.
type Forum struct {
	Path  string
	Turns []Turn
	// Damaged counts the lines that could not be read.
	Damaged int
}

// Forum returns what has been said of a topic. One that claude-command began goes on in that file.
func (f Folder) Forum(topic string) (forum Forum, err error) {
	key := topicKey(topic)
	for _, path := range f.forumFiles(key) {
		forum.Path = path
		if forum.Turns, forum.Damaged, err = readForum(path); err != nil {
			break
		}
		if forum.Turns = slices.DeleteFunc(forum.Turns, func(t Turn) bool { return t.Topic != "" && t.Topic != key }); len(forum.Turns) > 0 {
			break
		}
	}
	return forum, err
}

// Converse adds to a topic's shared history, which is at path.
func (f Folder) Converse(ctx context.Context, path, topic string, turn Turn) error {
	turn.Topic = topicKey(topic)
	return f.appendTurns(ctx, []Turn{turn}, path)
}

// newThread makes a thread's folder. The caller holds the lock.
func (f Folder) newThread(kind Kind, stamp string) (string, error) {
	for n := 1; ; n++ {
		thread := numbered(fmt.Sprintf("mission-%s-%s", kind, stamp), n)
		if err := os.Mkdir(f.path("missions", thread), 0o700); !errors.Is(err, fs.ErrExist) {
			return thread, err
		}
	}
}

func numbered(name string, n int) string {
	if n == 1 {
		return name
	}
	return fmt.Sprint(name, "-", n)
}

// FindThread returns the thread of this name, or that of the mission with this id, and who has spoken in it.
func (f Folder) FindThread(kind Kind, name string) (thread string, providers []string, err error) {
	if r, err := f.Load(name); err == nil {
		name = cmp.Or(f.threadOf(r), name)
	}
	if strings.HasPrefix(name, "mission-"+string(kind)+"-") && !strings.Contains(name, "/") {
		if providers, _, err := f.speakers(name); err == nil {
			return name, providers, nil
		}
	}
	return "", nil, fmt.Errorf("there is no %s thread %q: claude_command_conversations_list gives the threads, or leave thread out to begin one", kind, name)
}

func (f Folder) speakers(thread string) (providers []string, modified time.Time, err error) {
	entries, err := os.ReadDir(f.path("missions", thread))
	for _, entry := range entries {
		name, isContext := strings.CutSuffix(entry.Name(), contextSuffix)
		if info, err := entry.Info(); isContext && err == nil && providerOf(name) != "" {
			if providers = append(providers, providerOf(name)); info.ModTime().After(modified) {
				modified = info.ModTime()
			}
		}
	}
	return providers, modified, err
}

func (f Folder) contextFile(thread, provider string) string {
	return f.path("missions", thread, fileName(provider)+contextSuffix)
}

// Private returns one provider's history in a thread, and how many lines were damaged.
func (f Folder) Private(thread, provider string) ([]Turn, int, error) {
	return readLines[Turn](f.contextFile(thread, provider))
}

// Confide adds to a provider's history in a thread, and to its complete history.
func (f Folder) Confide(ctx context.Context, kind Kind, thread, provider string, turns ...Turn) error {
	for i := range turns {
		turns[i].Thread = thread
	}
	return f.appendTurns(ctx, turns, f.contextFile(thread, provider), f.path("histories", fmt.Sprintf("%s-%s-complete.jsonl", kind, fileName(provider))))
}

// Conversation is a history that a later mission can continue.
type Conversation struct {
	Kind Kind `json:"mission_type"`
	// Thread continues a recon or a review, and Topic a brainstorm.
	Thread string `json:"thread,omitempty"`
	Topic  string `json:"topic,omitempty"`
	// Opening is the start of a thread's first message.
	Opening   string    `json:"opening,omitempty"`
	Providers []string  `json:"providers,omitempty"`
	Path      string    `json:"path"`
	Modified  time.Time `json:"modified"`
}

// Conversations lists the histories, newest first, without reading them: see [Folder.Describe].
func (f Folder) Conversations() ([]Conversation, error) {
	var all []Conversation
	for _, folder := range []string{"conversations", topicsFolder, "missions"} {
		entries, err := os.ReadDir(f.path(folder))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			c := Conversation{Kind: Brainstorm, Path: f.path(folder, entry.Name())}
			if rest, isThread := strings.CutPrefix(entry.Name(), "mission-"); isThread && entry.IsDir() {
				kind, _, _ := strings.Cut(rest, "-")
				c.Kind, c.Thread = Kind(kind), entry.Name()
				c.Providers, c.Modified, _ = f.speakers(c.Thread) // one that cannot be read has nobody in it
			} else if info, err := entry.Info(); err == nil && strings.HasPrefix(entry.Name(), "brainstorm-") && strings.HasSuffix(entry.Name(), ".jsonl") {
				c.Modified = info.ModTime()
			}
			if !c.Modified.IsZero() {
				all = append(all, c)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Conversation) int { return b.Modified.Compare(a.Modified) })
	return all, nil
}

// Describe fills in the topic or the opening, as far as the history can be read.
func (f Folder) Describe(c *Conversation) {
	const maxOpening = 160
	if c.Thread == "" {
		c.Topic = strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(filepath.Base(c.Path), "brainstorm-"), ".jsonl"), "-", " ")
		if turns, _, _ := readForum(c.Path); len(turns) > 0 {
			c.Topic = cmp.Or(turns[len(turns)-1].Topic, c.Topic)
		}
	} else if turns, _, _ := f.Private(c.Thread, c.Providers[0]); len(turns) > 0 {
		c.Opening = fmt.Sprintf("%.*s", maxOpening, strings.Join(strings.Fields(turns[0].Content), " "))
	}
}
