package history

import (
	"context"

	"plugdeck/plugins/internal/rows"
)

// Session is one conversation with its subagents.
type Session struct {
	ID, Project, Cwd string
	Started, Ended   int64
	// The rest is filled by [Index.Sessions] alone.
	Prompt                      string
	Changes, Commands, Failures int
}

const selectSessions = `SELECT id, project, cwd, started, ended FROM sessions WHERE `

func (s *Session) fields() []any {
	return []any{&s.ID, &s.Project, &s.Cwd, &s.Started, &s.Ended}
}

func sessionsIn(scope Scope) where {
	w := where{sql: "true"}
	if scope.Session != "" {
		w = w.and("id = ?", scope.Session)
	}
	if scope.Projects != nil {
		w = w.in("project", scope.Projects)
	}
	return w
}

// FindSessions returns the session with an id or else, newest first, two of those whose id starts so.
func (x *Index) FindSessions(ctx context.Context, projects []string, prefix string) ([]Session, error) {
	w := sessionsIn(Scope{Projects: projects}).and("substr(id, 1, length(?)) = ?", prefix, prefix)
	found, err := rows.All(ctx, x.db, (*Session).fields, selectSessions+w.sql+` ORDER BY id = ? DESC, ended DESC LIMIT 2`,
		append(w.args, prefix)...)
	if len(found) > 0 && found[0].ID == prefix {
		found = found[:1]
	}
	return found, err
}

// Sessions returns a page of sessions, the last active first, and how many there are in all.
func (x *Index) Sessions(ctx context.Context, scope Scope, after Key, limit int) ([]Session, int, error) {
	w := sessionsIn(scope)
	total, err := x.count(ctx, "sessions", w)
	if err != nil {
		return nil, 0, err
	}
	if after.ID != "" {
		w = w.and("(ended, id) < (?, ?)", after.Time, after.ID)
	}
	sessions, err := rows.All(ctx, x.db, (*Session).fields, selectSessions+w.sql+` ORDER BY ended DESC, id DESC LIMIT ?`,
		append(w.args, limit)...)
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
