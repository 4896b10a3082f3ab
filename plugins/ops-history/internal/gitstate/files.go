package gitstate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"plugdeck/internal/gitcmd"
	"plugdeck/sdk/project"
)

// operationFiles are where git notes an operation that is under way. They are plain files with every kind of ref storage.
var operationFiles = strings.Fields(`MERGE_HEAD MERGE_MSG MERGE_MODE MERGE_AUTOSTASH SQUASH_MSG rebase-merge rebase-apply sequencer
	BISECT_LOG BISECT_START BISECT_TERMS BISECT_NAMES`)

// singleFiles are each an item. Without the last two, the next checkout would make a worktree sparse again, or whole.
var singleFiles = []string{Location, "info/sparse-checkout", "config.worktree"}

// readOperation gives all of operationFiles as one item, in JSON, and each of singleFiles.
func (f Folder) readOperation(context.Context) (Items, error) {
	files := map[string][]byte{}
	for _, name := range operationFiles {
		err := filepath.WalkDir(filepath.Join(f.Dir, name), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				files[path[len(f.Dir)+1:]], err = os.ReadFile(path)
			}
			return err
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	items := Items{}
	if len(files) > 0 {
		encoded, _ := json.Marshal(files) // Bytes always encode.
		items[Operation] = string(encoded)
	}
	for _, name := range singleFiles {
		if text, _ := os.ReadFile(filepath.Join(f.Dir, name)); len(text) > 0 { // Most git folders have none of them.
			items[name] = string(text)
		}
	}
	return items, nil
}

func operationOf(value string) map[string][]byte {
	var files map[string][]byte
	_ = json.Unmarshal([]byte(value), &files) // The empty value has no files.
	return files
}

func (f Folder) writeOperation(_ context.Context, changes []Change) error {
	root, err := os.OpenRoot(f.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, change := range changes {
		names, files := operationFiles, operationOf(change.After)
		switch {
		case change.Item == Operation:
		case change.After == "":
			names, files = []string{change.Item}, nil
		default:
			names, files = nil, map[string][]byte{change.Item: []byte(change.After)}
		}
		for _, name := range names {
			err = errors.Join(err, root.RemoveAll(name))
		}
		for name, content := range files {
			err = errors.Join(err, root.MkdirAll(filepath.Dir(name), 0o777), root.WriteFile(name, content, 0o666))
		}
	}
	return err
}

// readWorktrees lists the linked worktrees.
func (f Folder) readWorktrees(context.Context) (Items, error) {
	entries, _ := os.ReadDir(filepath.Join(f.Dir, Worktrees)) // Most repositories have none.
	items := Items{}
	for _, entry := range entries {
		dir := filepath.Join(f.Dir, Worktrees, entry.Name())
		text, _ := os.ReadFile(filepath.Join(dir, Location)) // Without it, git does not count the folder either.
		marker := strings.TrimRight(string(text), "\r\n")
		if marker == "" {
			continue
		}
		if !filepath.IsAbs(marker) {
			marker = filepath.Join(dir, marker)
		}
		items[Worktrees+entry.Name()] = project.Resolve(filepath.Dir(marker))
	}
	return items, nil
}

// configKeys are the settings that git's commands change along with branches and submodules.
const configKeys = `^(branch\..*\.(remote|pushremote|merge|rebase|description)|remote\..*\.(url|pushurl|fetch)|` +
	`submodule\..*\.(url|active)|core\.worktree)$`

// readConfig gives each key's values, each ended by a NUL.
func (f Folder) readConfig(ctx context.Context) (Items, error) {
	output, err := f.git().Output(ctx, "config", "--file", filepath.Join(f.Dir, "config"), "-z", "--get-regexp", configKeys)
	if err != nil && gitcmd.Status(err) != 1 {
		return nil, err
	}
	items := Items{}
	for entry := range strings.SplitSeq(string(output), "\x00") {
		if key, value, found := strings.Cut(entry, "\n"); found {
			items[Config+key] += value + "\x00"
		}
	}
	return items, nil
}

func (f Folder) writeConfig(ctx context.Context, changes []Change) error {
	const notSet = 5
	file := filepath.Join(f.Dir, "config")
	for _, change := range changes {
		key := strings.TrimPrefix(change.Item, Config)
		if _, err := f.git().Output(ctx, "config", "--file", file, "--unset-all", key); err != nil && gitcmd.Status(err) != notSet {
			return err
		}
		values := strings.Split(change.After, "\x00")
		for _, value := range values[:len(values)-1] {
			if _, err := f.git().Output(ctx, "config", "--file", file, "--add", key, value); err != nil {
				return fmt.Errorf("%s: %w", key, err)
			}
		}
	}
	return nil
}
