// Package archive is the folder that missions are kept in, laid out as
// claude-command's. Its files are the record: whatever indexes them can be made again.
package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"plugdeck/plugins/missions"
	"plugdeck/sdk/edit"
)

const lockWait = 10 * time.Second

// Folder is the folder's absolute path. It need not exist.
type Folder string

func (f Folder) path(parts ...string) string {
	return filepath.Join(append([]string{string(f)}, parts...)...)
}

// lock keeps the appends and the rebuilds of all windows apart. It makes the folders named.
func (f Folder) lock(ctx context.Context, folders ...string) (unlock func(), err error) {
	for _, name := range append(folders, "") {
		if err := os.MkdirAll(f.path(name), 0o700); err != nil {
			return nil, err
		}
	}
	return edit.Lock(ctx, f.path(".lock"), lockWait)
}

// name is a mission's id, in parts. stamp is empty if it does not follow the pattern.
type name struct {
	id, slug, stamp string
	kind            missions.Kind
}

var namePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[a-z]+-)?(.*)-(\d{4}(?:-\d\d){5})(?:-\d+)?$`)
})

func nameOf(kind missions.Kind, id string) name {
	if parts := namePattern().FindStringSubmatch(id); parts != nil {
		return name{id, parts[1], parts[2], kind}
	}
	return name{id: id, slug: id, kind: kind}
}

// File is a record's file.
type File struct {
	Kind missions.Kind
	ID   string
	// Stamp changes when the file does.
	Stamp string
}

// Name returns the file's path within the folder.
func (f File) Name() string { return folderOf(f.Kind) + "/" + f.ID + ".json" }

// Files lists the records.
func (f Folder) Files() ([]File, error) {
	var files []File
	for _, kind := range Kinds() {
		entries, err := os.ReadDir(f.path(folderOf(kind)))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			id, isJSON := strings.CutSuffix(entry.Name(), ".json")
			if info, err := entry.Info(); isJSON && err == nil && !strings.HasPrefix(id, ".") {
				files = append(files, File{kind, id, fmt.Sprint(info.Size(), "-", info.ModTime().UnixNano())})
			}
		}
	}
	return files, nil
}

// Stamp changes when a record is added, replaced or deleted. It is empty while
// the last change is so new that a coarse clock could hide the next.
func (f Folder) Stamp() string {
	var stamp strings.Builder
	for _, kind := range Kinds() {
		stamp.WriteByte('/')
		if info, err := os.Stat(f.path(folderOf(kind))); err == nil && time.Since(info.ModTime()).Abs() < 2*time.Second {
			return ""
		} else if err == nil {
			fmt.Fprint(&stamp, info.ModTime().UnixNano())
		}
	}
	return stamp.String()
}

// Read returns a record as its file has it.
func (f Folder) Read(file File) (*Record, error) {
	path := f.path(file.Name())
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	content, err := edit.Read(path)
	if err != nil {
		return nil, err
	}
	r, err := parse(content, nameOf(file.Kind, file.ID), info.ModTime())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	// The folder may have moved, and a record cannot point outside it.
	r.JSONFile = path
	r.SummaryFile = f.path("streams", filepath.Base(cmp.Or(r.SummaryFile, f.summaryFile(r.ID))))
	for provider, stream := range r.StreamFiles {
		r.StreamFiles[provider] = f.path("streams", filepath.Base(stream))
	}
	if r.Status == missions.Running {
		r.addUnfinished()
	}
	return r, nil
}

func (f Folder) summaryFile(id string) string { return f.path("streams", id+"-summary.md") }

// Load returns a mission as it stands, with the text that is arriving or had arrived when it was killed.
func (f Folder) Load(id string) (*Record, error) {
	for _, kind := range Kinds() {
		if strings.ContainsAny(id, "/\x00") {
			break
		}
		alive := f.Alive(id) // Asked before the read too, or a mission that ends between the two would look killed.
		r, err := f.Read(File{Kind: kind, ID: id})
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		hasNoProcess := !alive && !f.Alive(id)
		if err == nil && r.Status == missions.Running && hasNoProcess {
			r.Status = missions.Interrupted
		}
		return r, err
	}
	return nil, fmt.Errorf("there is no mission %q in %s: claude_command_missions_list gives the ids", id, f)
}

func (f Folder) runningFile(id string) string { return f.path("streams", "."+id+".running") }

// Alive reports whether a process is still running the mission.
func (f Folder) Alive(id string) bool { return edit.Locked(f.runningFile(id)) }

func (r *Record) addUnfinished() {
	for provider, start := range r.Writing {
		stream, err := os.Open(r.StreamFiles[provider])
		if err != nil {
			continue
		}
		if text, _ := io.ReadAll(io.NewSectionReader(stream, start, edit.MaxFile)); len(text) > 0 {
			if r.Unfinished == nil {
				r.Unfinished = map[string]string{}
			}
			r.Unfinished[provider] = string(text)
		}
		_ = stream.Close()
	}
}
