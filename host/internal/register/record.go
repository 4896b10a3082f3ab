package register

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"plugdeck/proto"
	"plugdeck/proto/store"
	"plugdeck/sdk/claude"
	"plugdeck/sdk/edit"
)

// noFile is the depth of a path in a file that did not exist.
const noFile = -1

// record is what a place looked like before it was first registered. The files
// stay the truth about whether it is registered now.
type record struct {
	Scope   claude.Scope `json:"scope"`
	Project string       `json:"project"`
	// Servers and Hooks are how many keys of the path to our entries existed.
	Servers int `json:"servers"`
	Hooks   int `json:"hooks"`
}

func (p Place) records() store.Bucket { return p.Kernel.Store.Bucket(".registered") }
func (p Place) key() []byte           { return []byte(p.settings().Path + " " + string(p.Scope)) }

func depth(file claude.File, path []string) int {
	document, _ := file.Read() // it has just been read without fault
	if document == nil {
		return noFile
	}
	for i := range path {
		if found, _ := edit.GetJSON(document, new(json.RawMessage), path[:i+1]...); !found {
			return i
		}
	}
	return len(path)
}

// saveRecord saves the record unless there is one: registering again must not replace the first.
func (p Place) saveRecord(ctx context.Context) error {
	now := record{p.Scope, p.Root(), depth(p.servers().File, p.servers().At()), depth(p.settings(), []string{"hooks"})}
	return p.records().Update(ctx, p.key(), func(first []byte) ([]byte, error) {
		if first != nil {
			return slices.Clone(first), nil
		}
		return json.Marshal(now)
	})
}

// loadRecord returns the saved record. Without one, every key counts as the user's, so that unregister works without the store.
func (p Place) loadRecord(ctx context.Context) record {
	before := record{Servers: len(p.servers().At()), Hooks: 1}
	if found, err := p.records().Get(ctx, p.key()); err == nil && len(found.GetEntries()) == 1 {
		_ = json.Unmarshal(found.GetEntries()[0].GetValue(), &before)
	}
	return before
}

func (p Place) forget(ctx context.Context) error {
	if found, err := p.records().Get(ctx, p.key()); err != nil || len(found.GetEntries()) == 0 {
		return nil
	}
	return p.records().Apply(ctx, &proto.Batch{Writes: []*proto.Batch_Write{{Key: p.key()}}})
}

// prune follows an edit. It deletes the objects on path that we made and that are now empty.
func prune(old, edited []byte, err error, path []string, existed int) ([]byte, error) {
	for n := len(path); err == nil && n > max(existed, 0) && !slices.Equal(old, edited); n-- {
		var object map[string]json.RawMessage
		if found, _ := edit.GetJSON(edited, &object, path[:n]...); !found || len(object) > 0 {
			break
		}
		edited, err = edit.DeleteJSON(edited, path[:n]...)
	}
	return edited, err
}

// removeIfEmpty deletes a file that we made and nobody has added to, and then its folder if that is an empty .claude.
func removeIfEmpty(file claude.File, existed int) {
	var object map[string]json.RawMessage
	document, _ := file.Read()
	if existed != noFile || json.Unmarshal(document, &object) != nil || len(object) > 0 {
		return
	}
	if info, err := os.Lstat(file.Path); err != nil || !info.Mode().IsRegular() || os.Remove(file.Path) != nil {
		return
	}
	folder := filepath.Dir(file.Path)
	if info, err := os.Lstat(folder); err == nil && info.IsDir() && filepath.Base(folder) == ".claude" {
		_ = os.Remove(folder) // This fails, as it should, unless the folder is empty.
	}
}
