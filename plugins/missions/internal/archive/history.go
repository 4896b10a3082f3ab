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

	"plugdeck/internal/rawjson"
	"plugdeck/plugins/missions"
	"plugdeck/sdk/edit"
)

const (
	contextSuffix = "-context.jsonl"
	// projectFile, in a thread's folder, holds the path of its project.
	projectFile = ".project"
)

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
	// Attached is the text of the files that came with a moderator's turn in a shared history.
	Attached string `json:"attached,omitempty"`
	// Project is set in a shared history.
	Project string `json:"project,omitempty"`
}

// Speaker reports whether a model said it and, in a shared history, which.
func (t Turn) Speaker() (provider string, isModel bool) {
	provider, isModel = strings.CutPrefix(t.Role, "assistant")
	return strings.TrimPrefix(provider, "_"), isModel
}

func (f Folder) appendTurns(ctx context.Context, turns []Turn, paths ...string) error {
	var lines []byte
	for _, turn := range turns {
		turn.Timestamp = time.Now().Format(isoLayout)
		lines = append(lines, rawjson.Encode("", turn)...)
	}
	unlock, err := f.lock(ctx, "conversations", "histories")
	if err != nil {
		return err
	}
	defer unlock()
	for _, path := range paths {
		err = errors.Join(err, appendLines(path, lines))
	}
	return err
}

// newThread makes a thread's folder. The caller holds the lock.
func (f Folder) newThread(kind missions.Kind, stamp string) (string, error) {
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

// Thread is a recon or a review that can be continued.
type Thread struct {
	Name string
	// Project is that of a mission which continues it.
	Project string
	// Providers are those that have answered in it, or else those that were asked.
	Providers []string
	// Questions are what the first provider was asked. A provider that joins later is given them.
	Questions []Turn
}

// FindThread returns the thread of this name, or that of the mission with this id.
func (f Folder) FindThread(kind missions.Kind, name string, scope Scope) (Thread, error) {
	if r, err := f.Load(name); err == nil {
		name = cmp.Or(f.threadOf(r), name)
	}
	asked, _, err := f.speakers(name)
	isThreadName := strings.HasPrefix(name, "mission-"+string(kind)+"-") && !strings.Contains(name, "/")
	if err != nil || !isThreadName {
		return Thread{}, fmt.Errorf("there is no %s thread %q: claude_command_conversations_list gives the threads, "+
			"or leave thread out to begin one", kind, name)
	}
	thread := Thread{Name: name}
	if thread.Project, err = scope.join(name, f.threadProject(name)); err != nil {
		return Thread{}, err
	}
	for _, provider := range asked {
		turns, _, _ := f.Private(name, provider) // The mission reports a history that cannot be read.
		questions := slices.DeleteFunc(slices.Clone(turns), func(t Turn) bool { _, isModel := t.Speaker(); return isModel })
		if len(questions) < len(turns) {
			thread.Providers = append(thread.Providers, provider)
		}
		if len(questions) > 0 && (thread.Questions == nil || questions[0].Timestamp < thread.Questions[0].Timestamp) {
			thread.Questions = questions
		}
	}
	if thread.Providers == nil {
		thread.Providers = asked
	}
	return thread, nil
}

func (f Folder) threadProject(thread string) string {
	project, _ := edit.Read(f.path("missions", thread, projectFile)) // A thread without the file names no project.
	return string(project)
}

func (f Folder) speakers(thread string) (providers []string, modified time.Time, err error) {
	entries, err := os.ReadDir(f.path("missions", thread))
	for _, entry := range entries {
		name, isContext := strings.CutSuffix(entry.Name(), contextSuffix)
		if info, err := entry.Info(); isContext && err == nil && providerOf(name) != "" {
			providers = append(providers, providerOf(name))
			if info.ModTime().After(modified) {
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

// AddToThread adds to a provider's history in a thread, and to its complete history.
func (f Folder) AddToThread(ctx context.Context, kind missions.Kind, thread, provider string, turns ...Turn) error {
	for i := range turns {
		turns[i].Thread = thread
	}
	return f.appendTurns(ctx, turns, f.contextFile(thread, provider),
		f.path("histories", fmt.Sprintf("%s-%s-complete.jsonl", kind, fileName(provider))))
}

// Conversations lists the histories that the caller may see, newest first, without reading threads: see [Folder.Describe].
func (f Folder) Conversations(scope Scope) ([]missions.Conversation, error) {
	var all []missions.Conversation
	for _, folder := range []string{"conversations", topicsFolder, "missions"} {
		entries, err := os.ReadDir(f.path(folder))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			c := missions.Conversation{Kind: missions.Brainstorm, Path: f.path(folder, entry.Name())}
			isDiscussion := strings.HasPrefix(entry.Name(), "brainstorm-") && strings.HasSuffix(entry.Name(), ".jsonl")
			if rest, isThread := strings.CutPrefix(entry.Name(), "mission-"); isThread && entry.IsDir() {
				kind, _, _ := strings.Cut(rest, "-")
				c.Kind, c.Thread = missions.Kind(kind), entry.Name()
				c.Project = f.threadProject(c.Thread)
				c.Providers, c.Modified, _ = f.speakers(c.Thread) // A thread that cannot be read has no time, and is left out.
			} else if info, err := entry.Info(); err == nil && isDiscussion {
				c.Modified = info.ModTime()
				c.Topic, c.Project = latestTopic(c.Path, scope)
			}
			if !c.Modified.IsZero() && scope.Sees(c.Project) {
				all = append(all, c)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b missions.Conversation) int { return b.Modified.Compare(a.Modified) })
	return all, nil
}

// latestTopic returns the last topic in a shared history that the caller may see, and its project.
func latestTopic(path string, scope Scope) (topic, project string) {
	topic = strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(filepath.Base(path), "brainstorm-"), ".jsonl"), "-", " ")
	turns, _, _ := readDiscussion(path) // One that cannot be read is listed by its file's name.
	for _, turn := range slices.Backward(turns) {
		if scope.Sees(turn.Project) {
			return cmp.Or(turn.Topic, topic), turn.Project
		}
	}
	return topic, ""
}

// Describe fills in a thread's opening, as far as the history can be read.
func (f Folder) Describe(c *missions.Conversation) {
	const maxOpening = 160
	if c.Thread == "" {
		return
	}
	if turns, _, _ := f.Private(c.Thread, c.Providers[0]); len(turns) > 0 {
		c.Opening = fmt.Sprintf("%.*s", maxOpening, strings.Join(strings.Fields(turns[0].Content), " "))
	}
}
