package history

import (
	"context"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/transcript"
)

// Imported returns how far the captures have been imported.
func (x *Index) Imported(ctx context.Context) (mark capture.Mark, err error) {
	err = x.db.QueryRowContext(ctx, `SELECT store, seq FROM mark`).Scan(&mark.Store, &mark.Seq)
	return mark, err
}

// Import adds the captures that were finished since the last import.
func (x *Index) Import(ctx context.Context, store *capture.Store) error {
	for {
		mark, err := x.Imported(ctx)
		if err != nil {
			return err
		}
		records, next, err := store.Since(ctx, mark)
		if err != nil || next == mark {
			return err
		}
		if err := x.add(ctx, func(w *writer) {
			for _, record := range records {
				w.capture(record)
			}
			w.exec(`UPDATE mark SET store = ?, seq = ?`, next.Store, next.Seq)
		}); err != nil {
			return err
		}
	}
}

func (w *writer) capture(r capture.Record) {
	op := &Operation{Session: r.Session, Project: r.Project, Head: r.Head.Commit, Hooked: true, Watched: r.Watched, Notes: r.Notes}
	op.ID, op.Call = r.ID, transcript.NewCall(r.Tool, r.Input, r.Cwd)
	op.Time = r.Started
	op.At = r.Started
	op.Agent = r.Agent
	op.Branch = r.Head.Branch
	if op.Subject == "" {
		op.Subject = r.Subject
	}
	switch {
	case r.Failed:
		op.Outcome = transcript.Failure(r.Response)
	case r.Response != "":
		op.Outcome = transcript.Success(r.Response)
	case r.Tool != transcript.Bash:
		op.Status = transcript.OK
	}
	op.Ended = r.Ended
	op.Settle()
	changes := make([]Change, len(r.Changes))
	for i, change := range r.Changes {
		changes[i] = Change{Change: change, Kind: change.Type(), Evidence: Captured}
	}
	if !w.operation(op, w.pack(&op.Operation), changes) || r.Session == "" {
		return
	}
	w.session(r.Session, r.Project, r.Cwd, r.Started, r.Ended)
	if op.Status == transcript.Background {
		w.endTasks(r.Session)
	}
}
