package transcript

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf16"

	"plugdeck/sdk/claude"
)

// File is one transcript.
type File struct {
	Path string
	// Session is empty for a subagent's file that lies beside its session's: its records tell.
	Session  string
	Subagent bool
	Size     int64
	Modified int64
}

// Root is the folder that holds a folder of transcripts for each project.
func Root() string {
	return filepath.Join(claude.Dir(), "projects")
}

// Folders returns the names of the folders in [Root].
func Folders() ([]string, error) {
	entries, err := os.ReadDir(Root())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// Files returns the transcripts in a folder, in every layout. What vanishes or
// cannot be listed is passed over, since the client cleans up at any time.
func Files(folder string) []File {
	return collect(nil, filepath.Join(Root(), folder), "")
}

func collect(files []File, dir, session string) []File {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name := entry.Name()
		path := dir + "/" + name
		stem, isLog := strings.CutSuffix(name, ".jsonl")
		subagent := strings.HasPrefix(name, "agent-")
		switch {
		case entry.IsDir() && session == "":
			files = collect(files, path+"/subagents", name)
		case entry.IsDir():
			files = collect(files, path, session)
		case isLog && (subagent || session == ""): // workflows keep journals among their agents' files
			info, err := os.Stat(path)
			if err != nil || !info.Mode().IsRegular() {
				continue
			}
			file := File{Path: path, Session: session, Subagent: subagent, Size: info.Size(), Modified: info.ModTime().UnixNano()}
			if !subagent {
				file.Session = stem
			}
			files = append(files, file)
		}
	}
	return files
}

// FolderPrefix is how the name of the folder for dir, or for a folder below dir,
// begins. Names collide, so it is a hint and the records decide.
func FolderPrefix(dir string) string {
	var name []byte
	for _, unit := range utf16.Encode([]rune(dir)) {
		if 'a' <= unit && unit <= 'z' || 'A' <= unit && unit <= 'Z' || '0' <= unit && unit <= '9' {
			name = append(name, byte(unit))
		} else {
			name = append(name, '-')
		}
	}
	return string(name[:min(len(name), 200)])
}

// BackupPath returns where the client keeps a backup, or "" for a name that leads elsewhere.
func BackupPath(session, name string) string {
	if filepath.Base(name) != name || filepath.Base(session) != session || !filepath.IsLocal(name) || !filepath.IsLocal(session) {
		return ""
	}
	return filepath.Join(claude.Dir(), "file-history", session, name)
}
