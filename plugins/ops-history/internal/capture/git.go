package capture

import (
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"plugdeck/internal/gitcmd"
	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/ops-history/internal/gitstate"
	"plugdeck/plugins/ops-history/internal/mirror"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/project"
)

// repository is a git folder that a scan found.
type repository struct {
	Repository
	// parts are those that belong to the scanned place. A linked worktree has no share in the main one's HEAD or index.
	parts []gitstate.Part
	// first says that the place's last scan did not have it, and changed that some file of its state is not as it was.
	first, changed bool
	// digest is that of its refs, if they were read.
	digest string
	// failure is why git cannot read it.
	failure string
}

func (r *repository) unfinished() bool {
	return r.Gap == mirror.ErrUnfinished.Error()
}

// seenPart is a part as the last scan left it.
type seenPart struct {
	repository, part, failure string
	stamp                     int64
}

// gitDeltas is what changed in git since the last scan.
type gitDeltas struct {
	items []delta
	// gone are the repositories that are no longer at their places.
	gone []*Repository
}

// scanRepositories compares git's state with the last scan's, and brings the copies of the repositories up to date.
// It starts git only for the parts whose files have changed.
func (s *Store) scanRepositories(ctx context.Context, sc *scan) (found gitDeltas, err error) {
	seen, err := rows.All(ctx, s.db, func(p *seenPart) []any { return []any{&p.repository, &p.part, &p.stamp, &p.failure} },
		`SELECT repository, part, stamp, failure FROM git_parts WHERE root = ?`, sc.key)
	if err != nil {
		return found, err
	}
	for _, r := range sc.gitFolders() {
		if err := s.scanRepository(ctx, sc, r, seen, &found); err != nil {
			return found, err
		}
	}
	for _, p := range seen {
		isIt := func(r *repository) bool { return r.ID == p.repository }
		wasIt := func(r *Repository) bool { return r.ID == p.repository }
		if slices.ContainsFunc(sc.repositories, isIt) || slices.ContainsFunc(found.gone, wasIt) {
			continue
		}
		sc.gitWrites = append(sc.gitWrites, rows.Do(`DELETE FROM git_parts WHERE root = ? AND repository = ?`, sc.key, p.repository))
		known, err := s.Repository(ctx, p.repository)
		if err != nil {
			return found, err
		}
		if known != nil && !known.Exists() {
			found.gone = append(found.gone, known)
		}
	}
	s.updateMirrors(ctx, sc)
	return found, nil
}

// gitFolders returns those of the worktrees that the walk came by.
func (sc *scan) gitFolders() []*repository {
	byDir := map[string]*repository{}
	for _, name := range sc.worktrees {
		worktree := sc.absolute(name)
		own, common := project.GitDirs(worktree)
		resolved := map[string]string{own: "", common: ""}
		for dir := range resolved {
			if info, err := os.Stat(dir); err == nil && info.IsDir() {
				resolved[dir] = project.Resolve(dir)
			}
		}
		for _, part := range gitstate.Parts() {
			dir := resolved[own]
			if part.Shared {
				dir = resolved[common]
			}
			if dir == "" {
				continue
			}
			if byDir[dir] == nil {
				byDir[dir] = &repository{Repository: Repository{Folder: gitstate.Folder{Dir: dir}}}
			}
			r := byDir[dir]
			if !part.Shared {
				r.Worktree = worktree
			}
			if !slices.ContainsFunc(r.parts, func(other gitstate.Part) bool { return other.Name == part.Name }) {
				r.parts = append(r.parts, part)
			}
		}
	}
	return slices.Collect(maps.Values(byDir))
}

func (s *Store) scanRepository(ctx context.Context, sc *scan, r *repository, seen []seenPart, found *gitDeltas) error {
	known, err := s.register(ctx, r.Folder)
	if err != nil || known == nil {
		return err
	}
	r.ID = known.ID
	r.identity = known.identity
	r.Gap = known.Gap
	r.first = !slices.ContainsFunc(seen, func(p seenPart) bool { return p.repository == r.ID })
	readings := make([]reading, len(r.parts))
	var group errgroup.Group
	for i, part := range r.parts {
		var last seenPart
		if at := slices.IndexFunc(seen, func(p seenPart) bool { return p.repository == r.ID && p.part == part.Name }); at >= 0 {
			last = seen[at]
		}
		stamp, changed := part.Stamp(r.Folder)
		readings[i].failure = last.failure
		if stamp == last.stamp {
			continue
		}
		r.changed = true
		group.Go(func() (err error) {
			readings[i], err = s.readPart(ctx, sc, r, part, last, stamp, changed)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if slices.ContainsFunc(readings, func(reading reading) bool { return reading.broke }) {
		// A repository that git could read and now cannot is as good as gone. Its copy must not take on the damage.
		if err := s.Retire(ctx, r.ID); err != nil {
			return err
		}
		return s.scanRepository(ctx, sc, &repository{Repository: Repository{Folder: r.Folder}, parts: r.parts}, seen, found)
	}
	for i, reading := range readings {
		if reading.failure != "" {
			r.failure = reading.failure
		}
		if r.parts[i].Name == "refs" {
			r.digest = reading.items.Digest()
		}
		found.items = append(found.items, reading.deltas...)
		sc.gitWrites = append(sc.gitWrites, reading.writes...)
	}
	sc.repositories = append(sc.repositories, r)
	return nil
}

// mostReads is how often git has to fail on a part for the repository to count as broken.
const mostReads = 3

// reading is what came of asking git for one part.
type reading struct {
	items  gitstate.Items
	deltas []delta
	writes []rows.Statement
	// failure is why git could not read it, and broke says that it could the last time.
	failure string
	broke   bool
}

func (s *Store) readPart(
	ctx context.Context, sc *scan, r *repository, part gitstate.Part, last seenPart, stamp, changed int64,
) (reading, error) {
	var got reading
	wasRead := last.part != "" && last.failure == ""
	items, failure := part.Read(ctx, r.Folder)
	// Git also fails if the part changes under it, as when the last stash entry is dropped. That is no damage.
	for tries := 1; wasRead && gitcmd.Status(failure) > 0 && tries < mostReads; tries++ {
		items, failure = part.Read(ctx, r.Folder)
	}
	if err := ctx.Err(); err != nil {
		return got, err
	}
	if changed > sc.began*1000-tick(changed) {
		stamp = 0 // A second change within the same tick of the clock would leave the same stamp.
	}
	got.items = items
	if failure != nil {
		items = nil
		got = reading{failure: failure.Error(), broke: wasRead && gitcmd.Status(failure) > 0}
	} else if wasRead {
		before, err := s.storedItems(ctx, sc.key, r.ID, part.Name)
		if err != nil {
			return got, err
		}
		changes := gitstate.Diff(before, items)
		if len(changes) == 0 {
			got.writes = append(got.writes,
				rows.Do(`UPDATE git_parts SET stamp = ? WHERE root = ? AND repository = ? AND part = ?`, stamp, sc.key, r.ID, part.Name))
			return got, nil
		}
		for _, c := range sc.withoutOtherWorktrees(ctx, r, changes) {
			got.deltas = append(got.deltas, delta{Change: version.GitChange(r.ID, c), changed: changed / 1000})
		}
	}
	got.writes = append(got.writes, rows.Do(`REPLACE INTO git_parts VALUES (?, ?, ?, ?, ?, ?)`,
		sc.key, r.ID, part.Name, stamp, got.failure, s.codec.encoder().EncodeAll(encodeItems(items), nil)))
	return got, nil
}

// withoutOtherWorktrees leaves out the moves of branches that are checked out somewhere else, which are the work of whoever is there.
func (sc *scan) withoutOtherWorktrees(ctx context.Context, r *repository, changes []gitstate.Change) []gitstate.Change {
	hasBranch := slices.ContainsFunc(changes, func(c gitstate.Change) bool { return strings.HasPrefix(c.Item, gitstate.Branches) })
	if _, err := os.Stat(filepath.Join(r.Dir, "worktrees")); err != nil || !hasBranch {
		return changes
	}
	places, _ := r.CheckedOut(ctx) // Without an answer all of them count, and a rollback asks again.
	return slices.DeleteFunc(changes, func(c gitstate.Change) bool {
		isThere := func(name string) bool { return sc.absolute(name) == places[c.Item] }
		return c.Before != "" && places[c.Item] != "" && places[c.Item] != r.Dir && !slices.ContainsFunc(sc.worktrees, isThere)
	})
}

func (s *Store) storedItems(ctx context.Context, root, id, part string) (gitstate.Items, error) {
	var data []byte
	row := s.db.QueryRowContext(ctx, `SELECT items FROM git_parts WHERE root = ? AND repository = ? AND part = ?`, root, id, part)
	if err := row.Scan(&data); err != nil {
		return nil, err
	}
	plain, err := s.codec.decoder().DecodeAll(data, nil)
	if err != nil {
		return nil, errItems
	}
	return decodeItems(plain)
}

var errItems = errors.New("the stored state of a repository is damaged")

// encodeItems writes each name and each value after its length.
func encodeItems(items gitstate.Items) []byte {
	var data []byte
	for name, value := range items {
		for _, text := range [...]string{name, value} {
			data = append(binary.AppendUvarint(data, uint64(len(text))), text...)
		}
	}
	return data
}

func decodeItems(data []byte) (gitstate.Items, error) {
	items := gitstate.Items{}
	for len(data) > 0 {
		var texts [2]string
		for i := range texts {
			size, n := binary.Uvarint(data)
			if n <= 0 || size > uint64(len(data)-n) {
				return nil, errItems
			}
			texts[i], data = string(data[n:n+int(size)]), data[n+int(size):]
		}
		items[texts[0]] = texts[1]
	}
	return items, nil
}

func (s *Store) updateMirrors(ctx context.Context, sc *scan) {
	for _, r := range sc.repositories {
		// The git folder of a submodule or a linked worktree is part of that of its repository.
		stale := slices.ContainsFunc(sc.repositories, func(inner *repository) bool { return inner.changed && project.Contains(r.Dir, inner.Dir) })
		if !stale && !r.unfinished() && sc.hurried && !sc.threatened(r) {
			continue
		}
		switch err := s.Mirror(r.ID).Update(ctx, r.Dir, sc.limits.Share(), sc.enough); {
		case err == nil:
			r.Gap = ""
		case !r.Exists():
			continue // It has been removed during the scan, and its copy is as whole as it was.
		default:
			r.Gap = err.Error()
		}
		sc.gitWrites = append(sc.gitWrites, rows.Do(`UPDATE repositories SET gap = ?, seen = ? WHERE id = ?`, r.Gap, now(), r.ID))
	}
}

// threatened reports whether a command names the repository's objects, or a folder that holds them.
func (sc *scan) threatened(r *repository) bool {
	return sc.targets.mustKeep(filepath.Join(r.Dir, "objects"))
}
