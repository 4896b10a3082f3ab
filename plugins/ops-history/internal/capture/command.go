package capture

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/ops-history/internal/shell"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/plugins/ops-history/internal/wording"
	"plugdeck/sdk/project"
	"plugdeck/sdk/sqlite"
)

const (
	// reserve is the part of a hook's time that is left for recording.
	reserve = 900 * time.Millisecond
	// NotCaptured begins the note of a row that was not watched.
	NotCaptured = "Not captured: "
)

// Coverage is how far a command is protected.
type Coverage struct {
	// Unkept is what it would destroy for good.
	Unkept []Unkept
	// Unfinished says that files are left for [Store.Snapshot] to read.
	Unfinished bool
	// TooLarge are the projects that have too many files to be watched.
	TooLarge []string
	// NoProject says that the session is in the home folder.
	NoProject bool
	// Checked says that Unkept is complete, even if there was an error.
	Checked bool
}

// BeforeCommand opens a command's record. It brings up to date the listings of its project and of
// every other repository that it runs in, and keeps what it names anywhere else.
func (s *Store) BeforeCommand(ctx context.Context, limits Limits, command Record, parsed *shell.Command) (Coverage, error) {
	if known, err := selectRecords(ctx, s.db, `id = ?`, command.ID); err != nil || len(known) > 0 {
		return Coverage{}, err
	}
	command.reach = parsed.Reach
	guard := newGuard(limits, command.Project, parsed)
	p := &preparation{store: s, guard: guard, command: command, parsed: parsed, roots: rootsOf(command.Project, parsed)}
	for _, root := range p.roots {
		_ = p.watch(ctx, root, guard.within(root)) // Its targets are then left for the scan by name.
	}
	p.watchCheckouts(ctx, slices.Collect(maps.Keys(guard.left)))
	if ctx.Err() != nil {
		guard.failed(guard.left, ctx.Err())
	} else if rest := guard.rest(s.dataFolder()); len(rest) > 0 {
		if err := p.watch(ctx, namedRoot+command.ID, rest); err != nil {
			guard.failed(rest, err)
		}
		p.watchCheckouts(ctx, nil)
	}
	p.Unkept, p.Checked = guard.unkept, true
	return p.Coverage, p.failures
}

// preparation is the scans before one command.
type preparation struct {
	Coverage
	store   *Store
	guard   *guard
	command Record
	parsed  *shell.Command
	// roots are the project and the other repositories that are scanned whole.
	roots    []string
	failures error
}

// watch opens the command's row for one place.
func (p *preparation) watch(ctx context.Context, root string, targets targets) error {
	part := p.command
	part.root, part.targets, part.Watched = root, targets, true
	if root != part.Project {
		part.key = part.ID + " " + root
	} else {
		part.Head = ReadHead(ctx, root)
		part.note(p.unwatched()...)
	}
	sc, err := p.store.open(ctx, p.guard.limits, &part)
	switch {
	case err == nil:
		p.guard.covered(sc)
		p.Unfinished = p.Unfinished || sc.unfinished()
	case part.named():
		p.failures = errors.Join(p.failures, ignoreTooLarge(err))
	case errors.Is(err, errTooLarge):
		p.TooLarge = append(p.TooLarge, root)
	case errors.Is(err, errNoProject):
		p.NoProject = !p.parsed.ReadOnly && !p.parsed.Understood
	default:
		p.failures = errors.Join(p.failures, err)
	}
	return err
}

// unwatched returns the note on the folders that the command is given and that no scan covers.
func (p *preparation) unwatched() []string {
	dirs := slices.DeleteFunc(slices.Clone(p.parsed.Given), func(dir string) bool {
		return p.guard.all.effect(dir) > 0 || slices.ContainsFunc(p.roots, func(root string) bool { return partOf(root, dir) })
	})
	if len(dirs) == 0 {
		return nil
	}
	return []string{"Not covered: anything that a program changed in " + wording.Some(dirs) + ", outside the project."}
}

// watchCheckouts captures the user's own repositories among the dependencies that the command
// destroys: in the folders that the scans so far have left out, and at some other paths.
func (p *preparation) watchCheckouts(ctx context.Context, paths []string) {
	paths, p.guard.leftOut = append(paths, p.guard.leftOut...), nil
	for _, root := range p.guard.checkoutsIn(ctx, paths) {
		if slices.ContainsFunc(p.roots, func(outer string) bool { return partOf(outer, root) }) {
			continue
		}
		p.roots = append(p.roots, root)
		if err := p.watch(ctx, root, p.guard.within(root)); err != nil {
			p.guard.failed(targets{root: shell.Destroyed}, err)
		}
	}
}

func ignoreTooLarge(err error) error {
	if errors.Is(err, errTooLarge) {
		return nil
	}
	return err
}

// rootsOf returns the project, and then the other repositories in which a command that can write runs.
func rootsOf(own string, parsed *shell.Command) []string {
	roots := []string{own}
	for _, dir := range parsed.Dirs {
		root := project.Root(dir)
		isPart := func(outer string) bool { return partOf(outer, root) }
		if !parsed.ReadOnly && isRepository(root) && project.Scannable(root) == nil && !slices.ContainsFunc(roots, isPart) {
			roots = append(roots, root)
		}
	}
	return roots
}

// partOf reports whether the listing of the project at outer is sure to cover the folder at root.
func partOf(outer, root string) bool {
	if outer == root {
		return true
	}
	if !project.Contains(outer, root) || project.Scannable(outer) != nil || slices.Contains(project.Worktrees(outer), root) {
		return false
	}
	return !project.NewIgnore(outer).Ignored(root[len(outer)+1:], true)
}

var errNoProject = errors.New("the session is in the home folder, where only the paths that a command names are kept")

// open scans one of a command's places and opens its row. If the scan fails, the row says why.
func (s *Store) open(ctx context.Context, limits Limits, part *Record) (sc *scan, err error) {
	err = errNoProject
	if part.named() || project.Scannable(part.root) == nil {
		r := hookRequest(ctx, limits, part)
		r.opening, r.backlog = part, true
		sc, err = s.look(ctx, r)
	}
	if err == nil {
		return sc, nil
	}
	part.Started, part.Watched, part.Notes = now(), false, ""
	part.note(NotCaptured + explain(err, limits) + ".")
	// The hook has a little time beyond the deadline of its work.
	saving, cancel := context.WithTimeout(context.WithoutCancel(ctx), reserve/6)
	defer cancel()
	_ = sqlite.Transact(saving, s.db, func(tx *sql.Tx) error { // Without its row, the hook after the command says less.
		if ctx.Err() != nil && !part.named() {
			return errors.Join(part.save(saving, tx), rows.Run(saving, tx, markPending(part.root)))
		}
		return part.save(saving, tx)
	})
	return nil, err
}

func explain(err error, limits Limits) string {
	switch {
	case errors.Is(err, errTooLarge):
		return fmt.Sprintf("there are more than %d files (max_files)", limits.Files)
	case errors.Is(err, context.DeadlineExceeded):
		return "the hook before the command ran out of time"
	default:
		return err.Error()
	}
}

func hookRequest(ctx context.Context, limits Limits, part *Record) request {
	deadline, hasDeadline := ctx.Deadline()
	r := request{key: part.root, project: part.root, limits: limits, hurried: true}
	r.enough = func() bool { return hasDeadline && time.Until(deadline) < reserve }
	if r.named() {
		r.project = part.Project
	}
	return r
}

// AfterCommand finishes the command's record with what changed since [Store.BeforeCommand]. If it runs
// out of time, the next scan does. It reports whether files are left for [Store.Snapshot] to read.
func (s *Store) AfterCommand(ctx context.Context, limits Limits, command Record) (more bool, err error) {
	command.Reported = cmp.Or(command.Reported, now())
	parts, err := selectRecords(ctx, s.db, `operation = ? ORDER BY id != operation`, command.ID)
	if err != nil {
		return false, err
	}
	if len(parts) == 0 || parts[0].key != command.ID {
		first := command
		first.root, first.Started = command.Project, command.Reported-max(command.Duration, 0)
		first.note(NotCaptured + "the hook before the command did not run, or missed its deadline.")
		parts = append([]Record{first}, parts...)
	}
	parts = slices.DeleteFunc(parts, func(part Record) bool { return part.Ended != 0 })
	if err := sqlite.Transact(ctx, s.db, func(tx *sql.Tx) error { return report(ctx, tx, parts, command) }); err != nil {
		return false, err
	}
	for _, part := range parts {
		// What an unwatched command changed is recorded as an outside change, if the project can be scanned.
		if !part.Watched && (part.named() || project.Scannable(part.root) != nil) {
			continue
		}
		sc, failure := s.look(ctx, hookRequest(ctx, limits, &part))
		if errors.Is(failure, errTooLarge) && part.Watched {
			part.Watched, part.Ended = false, now()
			part.note(NotCaptured + explain(failure, limits) + ".")
			failure = s.Save(ctx, &part)
		}
		more = more || failure == nil && sc.unfinished()
		err = errors.Join(err, ignoreTooLarge(failure))
	}
	return more, err
}

// report gives the rows of a command its outcome, and ends those that have no scan to wait for.
func report(ctx context.Context, tx *sql.Tx, parts []Record, command Record) error {
	for i := range parts {
		part := &parts[i]
		if part.Reported != 0 && part.Watched {
			continue
		}
		part.Reported = command.Reported
		part.Duration = command.Duration
		part.Failed = command.Failed
		part.Refused = command.Refused
		part.Input = command.Input // Another hook may have changed it since the one before the command.
		if part.key == "" || part.key == part.ID {
			part.Response = command.Response
		}
		var err error
		if part.Watched {
			_, err = tx.ExecContext(ctx, `UPDATE captures SET (reported, duration, failed, refused, input, response) = (?, ?, ?, ?, ?, ?)
				WHERE id = ? AND reported = 0`, part.Reported, part.Duration, part.Failed, part.Refused, part.Input, part.Response, part.key)
		} else {
			part.Ended = max(part.Reported, part.Started)
			err = part.save(ctx, tx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// OpenCommands returns the commands whose first hook ran and whose second has not finished, a row for each.
func (s *Store) OpenCommands(ctx context.Context) ([]Record, error) {
	open, err := selectRecords(ctx, s.db, `ended = 0 AND tool = ? ORDER BY operation`, transcript.Bash)
	open = slices.CompactFunc(open, func(a, b Record) bool { return a.ID == b.ID })
	slices.SortFunc(open, func(a, b Record) int { return cmp.Compare(a.Started, b.Started) })
	return open, err
}
