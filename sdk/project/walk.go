package project

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// Entry is a file, a folder or a symbolic link that git would not ignore.
type Entry struct {
	fs.DirEntry
	// Path is relative to the root, with slashes.
	Path string
	// Repository says that the folder has a .git of its own.
	Repository bool
	// Excluded says that it matches an ignore pattern, and is visited because git tracks it.
	Excluded bool
	// Err is why the folder could not be read.
	Err error
}

// Walk visits what is not ignored below root, in lexical order, each folder
// before its content. It follows no link and never enters .git. visit may
// return [fs.SkipDir] for a folder, or [fs.SkipAll]. If git is installed and cannot
// read its configuration, Walk fails rather than visit what may be ignored.
func Walk(ctx context.Context, root string, visit func(Entry) error) error {
	if err := Scannable(root); err != nil {
		return err
	}
	entries, err := os.ReadDir(root)
	if err != nil {
		return err
	}
	if err := walk(ctx, NewIgnore(root), ".", entries, visit); !errors.Is(err, fs.SkipAll) {
		return err
	}
	return nil
}

func walk(ctx context.Context, ignore Ignore, dir string, entries []fs.DirEntry, visit func(Entry) error) error {
	if err := cmp.Or(ctx.Err(), ignore.err); err != nil {
		return err
	}
	for _, found := range entries {
		entry := Entry{DirEntry: found, Path: path.Join(dir, found.Name())}
		if entry.Excluded = ignore.excludes(entry.Path, found.IsDir()); entry.Excluded && !ignore.tracked(entry.Path) {
			continue
		}
		var inside []fs.DirEntry
		if found.IsDir() {
			inside, entry.Err = os.ReadDir(filepath.Join(ignore.root, entry.Path))
			entry.Repository = has(inside, ".git")
		}
		err := visit(entry)
		if err == nil && len(inside) > 0 {
			inner := ignore.Enter(entry.Path, func(name string) bool { return has(inside, name) })
			err = walk(ctx, inner, entry.Path, inside, visit)
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}

func has(entries []fs.DirEntry, name string) bool {
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
}
