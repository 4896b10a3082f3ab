package history

import (
	"context"

	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/gitstate"
	"plugdeck/plugins/ops-history/internal/version"
)

// Step is one change with its operation.
type Step struct {
	Op *Operation
	*Change
}

func (s *Step) fields() []any {
	s.Op, s.Change = new(Operation), new(Change)
	return append(s.Op.fields(), s.Change.fields()...)
}

// ChangeQuery selects file changes.
type ChangeQuery struct {
	Scope
	// Pattern, if it has text, picks the files.
	Pattern Pattern
	// From and To, unless 0, leave out what ran at or before the one and at or after the other.
	From, To int64
	// Outside takes in what no operation changed.
	Outside bool
	After   Key
	Limit   int
}

// FileChanges returns a page of file changes, and how many there are in all.
func (x *Index) FileChanges(ctx context.Context, q ChangeQuery) ([]Step, int, error) {
	w := x.narrow(ctx, q.Scope).where().and("c.type != ''")
	if !q.Outside {
		w = w.and("o.tool != ?", capture.Outside)
	}
	if q.Pattern.Text != "" {
		w = w.and("matches(o.project, c.path, ?, ?)", q.Pattern.Text, q.Pattern.Absolute)
	}
	if q.To != 0 {
		w = w.and("o.at > ? AND o.at < ?", q.From, q.To)
	}
	total, err := value[int](ctx, x.db, `SELECT count(*) FROM changes c JOIN operations o USING (n) WHERE `+w.sql, w.args...)
	if err != nil {
		return nil, 0, err
	}
	if after := q.After; after.ID != "" {
		w = w.and("o.time <= ? AND ((o.time, o.id) < (?, ?) OR o.id = ? AND c.path > ?)", after.Time, after.Time, after.ID, after.ID, after.Path)
	}
	steps, err := stepsByTime.all(ctx, x.db, w, "ORDER BY time DESC, id DESC, path LIMIT ?", q.Limit)
	return steps, total, err
}

func changesOf(op *Operation) where {
	return where{sql: "n = ?", args: []any{op.N}}
}

// Changes returns what an operation changed, folders included, by path.
func (x *Index) Changes(ctx context.Context, op *Operation) ([]Change, error) {
	// One command can change every file of a project, and growing the list would take twice its memory.
	count, err := changeTable.count(ctx, x.db, changesOf(op))
	if count == 0 {
		return nil, err
	}
	changes := make([]Change, 0, count)
	err = rows.Each(ctx, x.db, (*Change).fields, func(change Change) error {
		changes = append(changes, change)
		return nil
	}, changeTable.query(changesOf(op), "ORDER BY path"), op.N)
	return changes, err
}

// Files returns the first few files that an operation changed, and how many it changed.
func (x *Index) Files(ctx context.Context, op *Operation, limit int) ([]Change, int, error) {
	w := changesOf(op).and("type != ''")
	total, err := changeTable.count(ctx, x.db, w)
	if total == 0 {
		return nil, 0, err
	}
	files, err := changeTable.all(ctx, x.db, w, "ORDER BY path LIMIT ?", limit)
	return files, total, err
}

// PathHistory returns every change of the given names for one file, oldest first.
func (x *Index) PathHistory(ctx context.Context, scope Scope, paths ...string) ([]Step, error) {
	return stepsByPath.all(ctx, x.db, scope.where().in("c.path", paths), "ORDER BY at, n")
}

// LastWritten returns the newest step that left a content at another path than the one given, or nil.
func (x *Index) LastWritten(ctx context.Context, scope Scope, state version.State, not string) (*Step, error) {
	w := scope.where().and("c.after = ? AND c.path != ?", state, not)
	return stepsByPath.first(ctx, x.db, w, "ORDER BY at DESC")
}

// GitPhrases says in git's words what an operation did to git's state.
func (x *Index) GitPhrases(ctx context.Context, op *Operation) ([]string, error) {
	changes, err := changeTable.all(ctx, x.db, changesOf(op).and(gitPath), "ORDER BY path")
	var phrases []string
	var items []gitstate.Change
	for _, change := range changes {
		switch _, item, _ := version.SplitGitPath(change.Path); {
		case item != "":
			items = append(items, gitstate.Change{Item: item, Before: change.Before.Text, After: change.After.Text})
		case change.After.Kind == version.Absent:
			phrases = append(phrases, "a repository removed")
		default:
			phrases = append(phrases, "a repository made")
		}
	}
	return append(phrases, gitstate.Describe(items, false)...), err
}
