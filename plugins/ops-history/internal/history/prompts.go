package history

import (
	"context"
	"crypto/sha256"
	"database/sql/driver"
	"fmt"
	"math"
	"strings"
	"sync"

	sqlite "modernc.org/sqlite"

	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/ops-history/internal/transcript"
)

// PromptPrefix begins the id of every prompt, and of no operation.
const PromptPrefix = "p_"

// promptID is the same in every session that repeats the prompt, and after the history is made again.
func promptID(m transcript.Message) string {
	return fmt.Sprintf("%s%.6x", PromptPrefix, sha256.Sum256(fmt.Append(nil, m.Time, m.Start())))
}

// registerPromptID gives SQL the function prompt_id(time, text).
var registerPromptID = sync.OnceValue(func() error {
	id := func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
		time, _ := args[0].(int64)
		text, _ := args[1].(string)
		return promptID(transcript.Message{Time: time, Text: text}), nil
	}
	return sqlite.RegisterDeterministicScalarFunction("prompt_id", 2, id)
})

// Prompt is what the user typed. All that the session did until the next one is its work.
type Prompt struct {
	transcript.Message
	N                    int64
	ID, Session, Project string
	// Until is the time of the session's next prompt, or the end of time.
	Until int64
}

const promptColumns = `p.n, p.id, p.session, s.project, p.time, p.text,
	ifnull((SELECT min(time) FROM prompts WHERE session = p.session AND time > p.time), 9223372036854775807)`

func (p *Prompt) fields() []any {
	return []any{&p.N, &p.ID, &p.Session, &p.Project, &p.Time, &p.Text, &p.Until}
}

func messageFields(m *transcript.Message) []any {
	return []any{&m.Time, &m.Text}
}

// Work is the scope of the prompt's operations. The rollbacks of that time are in it too, and are not its own.
func (p *Prompt) Work() Scope {
	return Scope{Session: p.Session, From: p.Time, Until: p.Until}
}

// promptsIn is a condition on prompts, as p, and their sessions, as s. Unless
// the scope is one session, a prompt that forks repeat counts once.
func promptsIn(scope Scope) where {
	w := where{sql: "p.time >= ?", args: []any{scope.From}}.ifSet("p.time < ?", scope.Until).in("s.project", scope.Projects)
	if scope.Session != "" {
		return w.and("p.session = ?", scope.Session)
	}
	return w.and(`NOT EXISTS (SELECT 1 FROM prompts q JOIN sessions t ON t.id = q.session
		WHERE q.id = p.id AND (q.born, q.n) < (p.born, p.n) AND t.project = s.project)`)
}

// Prompts returns a page of prompts, newest first, and how many there are in all.
func (x *Index) Prompts(ctx context.Context, scope Scope, after Key, limit int) ([]Prompt, int, error) {
	return promptTable.page(ctx, x.db, promptsIn(scope), "p.time", "p.id", after, limit)
}

// PromptsAfter returns, oldest first, the prompts of a session from a time on.
func (x *Index) PromptsAfter(ctx context.Context, session string, from int64, limit int) ([]Prompt, error) {
	return promptTable.all(ctx, x.db, promptsIn(Scope{Session: session, From: from}), "ORDER BY p.time LIMIT ?", limit)
}

// FindPrompts returns two of the prompts whose id starts so, with or without its prefix.
func (x *Index) FindPrompts(ctx context.Context, scope Scope, id string) ([]Prompt, error) {
	start := PromptPrefix + strings.TrimPrefix(strings.ToLower(id), PromptPrefix)
	if len(start) < len(PromptPrefix)+shortestID {
		return nil, nil
	}
	return promptTable.all(ctx, x.db, promptsIn(scope).and("p.id >= ? AND p.id < ?", start, start+"\xff"), "GROUP BY p.id LIMIT 2")
}

// PromptText returns the text of the prompt with an id, or "".
func (x *Index) PromptText(ctx context.Context, id string) (string, error) {
	return value[string](ctx, x.db, `SELECT text FROM prompts WHERE id = ?`, id)
}

// Operations returns the commands and changes that a prompt led to, oldest first.
func (x *Index) Operations(ctx context.Context, p *Prompt) ([]Operation, error) {
	w := x.narrow(ctx, p.Work()).where().and("o.tool != 'Rollback'")
	return operationTable.all(ctx, x.db, w.and("(o.tool = ? OR "+changedAnything+")", transcript.Bash), "ORDER BY at, n")
}

// Reply returns all that the agent said in answer to a prompt.
func (x *Index) Reply(ctx context.Context, p *Prompt) (string, error) {
	return reply(ctx, x.db, p)
}

func reply(ctx context.Context, q rows.Querier, p *Prompt) (string, error) {
	texts, err := rows.All(ctx, q, rows.Value[string],
		`SELECT text FROM replies WHERE session = ? AND time >= ? AND time < ? ORDER BY time, rowid`, p.Session, p.Time, p.Until)
	return strings.Join(texts, "\n\n"), err
}

// BeforePrompts stands for what a session did before its first prompt, which is all of it if none was recorded.
func (x *Index) BeforePrompts(ctx context.Context, session string) (Prompt, error) {
	first, err := x.PromptsAfter(ctx, session, 0, 1)
	if len(first) == 0 {
		return Prompt{Session: session, Until: math.MaxInt64}, err
	}
	return Prompt{Session: session, Until: first[0].Time}, nil
}

// LatestWith returns the session of the prompt's project that has it and was active last.
func (x *Index) LatestWith(ctx context.Context, p *Prompt) (session string, err error) {
	query := `SELECT s.id FROM ` + promptTable.from + ` WHERE p.id = ? AND s.project = ? ORDER BY s.ended DESC, p.born LIMIT 1`
	err = x.db.QueryRowContext(ctx, query, p.ID, p.Project).Scan(&session)
	return session, err
}
