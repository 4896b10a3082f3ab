package library

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"plugdeck/plugins/docs/internal/dependency"
	"plugdeck/plugins/docs/internal/reference"
	"plugdeck/plugins/docs/internal/source"
	"plugdeck/sdk"
	"plugdeck/sdk/edit"
)

// nameList is what [reference.Names] gives for a package. It is kept in a file whose first line is the package's stamp.
type nameList struct {
	stamp, names string
	// freshUntil is when a working copy is checked again.
	freshUntil time.Time
}

func (ps *Packages) namesFile(call *sdk.Call, p dependency.Package) (string, error) {
	dir, err := ps.dir(call)
	return filepath.Join(dir, fmt.Sprintf("%d-%s.names", reference.Version, keyOf(p))), err
}

// knownNames returns the package's list of names, or false with the package's stamp if it has no current one.
func (ps *Packages) knownNames(ctx context.Context, call *sdk.Call, p dependency.Package) (nameList, bool) {
	began := time.Now()
	stored, _ := ps.names.Load(keyOf(p))
	list, _ := stored.(nameList)
	if p.Local && began.Before(list.freshUntil) {
		return list, true
	}
	stamp, err := p.Stamp(ctx)
	if err != nil { // A package that cannot be read declares nothing that could be shown.
		return nameList{}, true
	}
	if stamp != list.stamp {
		path, _ := ps.namesFile(call, p) // Without a folder there is no list.
		content, _ := os.ReadFile(path)
		if list.stamp, list.names, _ = strings.Cut(string(content), "\n"); stamp != list.stamp {
			return nameList{stamp: stamp}, false
		}
		markUsed(path)
	}
	list.freshUntil = source.FreshUntil(began)
	ps.names.Store(keyOf(p), list)
	return list, true
}

// ListNames writes the list of names of each package that has no current one.
func (ps *Packages) ListNames(ctx context.Context, call *sdk.Call, packages []dependency.Package) error {
	for _, p := range packages {
		list, isCurrent := ps.knownNames(ctx, call, p)
		if isCurrent {
			continue
		}
		names, err := reference.Names(ctx, p, nil)
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			call.Log.Warn("cannot read a package", "package", p.ID(), "error", err)
		}
		path, err := ps.namesFile(call, p)
		if err == nil {
			err = edit.Write(path, []byte(list.stamp+"\n"+names), 0o600)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Declarers says which packages declare a query's symbols.
type Declarers struct {
	Found []dependency.Package
	// Unlisted says that some packages have no list of names yet, and Unchecked that there was no time to read them all.
	Unlisted, Unchecked bool
}

// Declaring finds the packages that declare one of the symbols, without indexing any. If none
// of those with a list of names does, it reads the others until one does or maxWait runs out.
func (ps *Packages) Declaring(
	ctx context.Context, call *sdk.Call, packages []dependency.Package, symbols []reference.Symbol, maxWait time.Duration,
) (d Declarers) {
	declares := func(names string) bool {
		return slices.ContainsFunc(symbols, func(s reference.Symbol) bool { return s.In(names) })
	}
	var unlisted []dependency.Package
	for _, p := range packages {
		if list, isCurrent := ps.knownNames(ctx, call, p); !isCurrent {
			unlisted = append(unlisted, p)
		} else if declares(list.names) {
			d.Found = append(d.Found, p)
		}
	}
	d.Unlisted = len(unlisted) > 0
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	for _, p := range unlisted {
		if len(d.Found) > 0 || ctx.Err() != nil {
			break
		}
		if names, _ := reference.Names(ctx, p, symbols); declares(names) { // An error leaves the names that had been read.
			d.Found = append(d.Found, p)
		}
	}
	d.Unchecked = d.Unlisted && len(d.Found) == 0 && ctx.Err() != nil
	return d
}
