package history

import (
	"context"
)

// Session is one conversation with its subagents.
type Session struct {
	ID, Project, Cwd string
	Started, Ended   int64
	// The rest is filled by [Index.Sessions] alone.
	Prompt                      string
	Changes, Commands, Failures int
}

func (s *Session) fields() []any {
	return []any{&s.ID, &s.Project, &s.Cwd, &s.Started, &s.Ended}
}

func sessionsIn(scope Scope) where {
	return where{sql: "true"}.ifSet("id = ?", scope.Session).in("project", scope.Projects)
}

// FindSessions returns the session with an id or else, newest first, two of those whose id starts so.
func (x *Index) FindSessions(ctx context.Context, projects []string, prefix string) ([]Session, error) {
	w := sessionsIn(Scope{Projects: projects}).and("substr(id, 1, length(?)) = ?", prefix, prefix)
	found, err := sessionTable.all(ctx, x.db, w, "ORDER BY id = ? DESC, ended DESC LIMIT 2", prefix)
	if len(found) > 0 && found[0].ID == prefix {
		found = found[:1]
	}
	return found, err
}

// Sessions returns a page of sessions, the last active first, and how many there are in all.
func (x *Index) Sessions(ctx context.Context, scope Scope, after Key, limit int) ([]Session, int, error) {
	sessions, total, err := sessionTable.page(ctx, x.db, sessionsIn(scope), "ended", "id", after, limit)
	for i := 0; i < len(sessions) && err == nil; i++ {
		s := &sessions[i]
		own := x.narrow(ctx, Scope{Session: s.ID, Projects: scope.Projects}).where()
		err = x.db.QueryRowContext(ctx, `SELECT ifnull((SELECT text FROM prompts WHERE session = ? ORDER BY time LIMIT 1), ''),
			ifnull(sum((SELECT count(*) FROM changes c WHERE c.n = o.n AND c.type != '')) FILTER (WHERE tool != 'Rollback'), 0),
			count(*) FILTER (WHERE tool = 'Bash'), count(*) FILTER (WHERE status = 'failed')
			FROM operations o WHERE `+own.sql, append([]any{s.ID}, own.args...)...).Scan(&s.Prompt, &s.Changes, &s.Commands, &s.Failures)
	}
	return sessions, total, err
}
