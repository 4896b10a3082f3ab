package history

import (
	"bytes"
	"context"
	"database/sql/driver"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/klauspost/compress/s2"

	"plugdeck/plugins/internal/rows"
	"plugdeck/plugins/ops-history/internal/shell"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/plugins/ops-history/internal/version"
)

// Operation is one tool call, a rollback, or a change from outside. Its Input,
// Result and Text are empty until [Index.Load].
type Operation struct {
	transcript.Operation
	N                int64
	Session, Project string
	// Prompt is the id of what the user last typed before it, unless it is a rollback or a change from outside.
	Prompt string
	// Head is git's commit before it, where it was captured.
	Head string
	// Hooked says that a hook recorded it, and Watched that the hook saw what it changed.
	Hooked, Watched bool
	// Changed says that it is known to have changed a file, a folder or git's state.
	Changed bool
	// Notes has what the capture did not cover, one note on each line.
	Notes string
	// born is when the transcript that it came from began, or 0.
	born int64
}

// The evidence for a change.
const (
	// Captured is the bytes before and after.
	Captured = "capture"
	// Recorded is the edit as the transcript has it.
	Recorded = "transcript"
	// ClientDiff is the client's own comparison around a command.
	ClientDiff = "bashEditDiff"
)

// Change is what an operation did to one path. Its states are unknown unless it was captured.
type Change struct {
	version.Change
	// Kind is one of version's types of change, or empty for a folder.
	Kind     string
	Evidence string
}

const (
	operationColumns = `id, session, project, time, at, ended, born, tool, status, exit_code, task, flags,
		cwd, agent, branch, head, client, subject, summary, notes`
	// readColumns are what is read of an operation, as o.
	readColumns = operationColumns + `, n, iif(tool = 'Rollback', '', ifnull((SELECT p.id FROM prompts p
		WHERE p.session = o.session AND p.time <= o.time ORDER BY p.time DESC LIMIT 1), '')),
		EXISTS (SELECT 1 FROM changes own WHERE own.n = o.n)`
	changeColumns = `path, type, evidence, before, after, doubt, source`
)

// values follows operationColumns, and fields follows readColumns.
func (op *Operation) values() []any {
	flags, _ := op.flags().Value()
	return []any{
		op.ID, op.Session, op.Project, op.Time, op.At, op.Ended, op.born, op.Tool, string(op.Status), op.ExitCode, op.Task, flags,
		op.Cwd, op.Agent, op.Branch, op.Head, op.Client, op.Subject, op.Summary, op.Notes,
	}
}

func (op *Operation) fields() []any {
	return []any{
		&op.ID, &op.Session, &op.Project, &op.Time, &op.At, &op.Ended, &op.born, &op.Tool, &op.Status, &op.ExitCode, &op.Task, op.flags(),
		&op.Cwd, &op.Agent, &op.Branch, &op.Head, &op.Client, &op.Subject, &op.Summary, &op.Notes, &op.N, &op.Prompt, &op.Changed,
	}
}

func (c *Change) fields() []any {
	return []any{&c.Path, &c.Kind, &c.Evidence, &c.Before, &c.After, &c.Doubt, &c.From}
}

// flags are stored as the bits of one number, in this order.
type flags [5]*bool

func (op *Operation) flags() *flags {
	return &flags{&op.Hooked, &op.Watched, &op.Created, &op.Shortened, &op.Partial}
}

func (f *flags) Value() (driver.Value, error) {
	var bits int64
	for i, flag := range f {
		if *flag {
			bits |= 1 << i
		}
	}
	return bits, nil
}

func (f *flags) Scan(value any) error {
	bits, _ := value.(int64)
	for i, flag := range f {
		*flag = bits&(1<<i) != 0
	}
	return nil
}

// packer packs details, and keeps its buffers from one to the next.
type packer struct {
	plain, packed []byte
}

// pack compresses the input, the result and the text, each after its length.
func (p *packer) pack(op *transcript.Operation) []byte {
	if op.Input == "" && op.Result == "" && op.Text == "" {
		return nil
	}
	p.plain = p.plain[:0]
	for _, part := range [...]string{op.Input, op.Result, op.Text} {
		p.plain = append(binary.AppendUvarint(p.plain, uint64(len(part))), part...)
	}
	p.packed = s2.Encode(p.packed[:cap(p.packed)], p.plain)
	return bytes.Clone(p.packed)
}

func unpackDetail(op *transcript.Operation, data []byte) error {
	plain, err := s2.Decode(nil, data)
	if err != nil {
		return err
	}
	for _, part := range [...]*string{&op.Input, &op.Result, &op.Text} {
		size, n := binary.Uvarint(plain)
		if n <= 0 || size > uint64(len(plain)-n) {
			return errors.New("it is cut short")
		}
		*part, plain = string(plain[n:n+int(size)]), plain[n+int(size):]
	}
	return nil
}

func load(ctx context.Context, q rows.Querier, op *Operation) error {
	data, err := rows.First(ctx, q, rows.Value[[]byte], `SELECT data FROM details WHERE n = ?`, op.N)
	if data == nil {
		return err
	}
	if err := unpackDetail(&op.Operation, *data); err != nil {
		return fmt.Errorf("the stored detail of %s is damaged: %w", op.ID, err)
	}
	return nil
}

// Load fills in the operation's input and result.
func (x *Index) Load(ctx context.Context, op *Operation) error {
	return load(ctx, x.db, op)
}

// merge adds another sighting of the operation: its other half, its capture, or
// its copy in a forked session. It returns the session that only repeats it, if any.
func (op *Operation) merge(other *Operation) (repeater string) {
	known := *op
	switch {
	case other.Tool == "":
	case op.Tool == "", other.born != 0 && (op.born == 0 || other.born < op.born):
		op.Call = other.Call
		op.born = other.born
		op.Session = other.Session
		op.Project = other.Project
	}
	// The hook knows in which session, in which project and when it really ran.
	hooked := &known
	if other.Hooked {
		hooked = other
	}
	if hooked.Hooked {
		op.Session = hooked.Session
		op.Project = hooked.Project
		op.At = hooked.At
		op.Head = hooked.Head
		op.Notes = hooked.Notes
		op.Hooked, op.Watched = true, hooked.Watched
		if op.Watched {
			op.Branch = hooked.Branch
		}
		// The transcript has what the model asked for, which another hook may have changed.
		if hooked.Subject != op.Subject {
			op.Subject, op.Input = hooked.Subject, hooked.Input
		}
	}
	// A transcript's result says more than a hook's.
	richer := other.Result != "" && (op.Result == "" || known.Hooked && !other.Hooked)
	if other.Status != transcript.Unknown && (op.Status == transcript.Unknown || richer) {
		op.Outcome = other.Outcome
	}
	// The client records a result only once every hook has ended.
	op.Ended = max(known.Ended, other.Ended)
	op.Settle()
	for _, sighting := range []*Operation{&known, other} {
		if sighting.Tool != "" && sighting.Session != op.Session {
			repeater = sighting.Session
		}
	}
	return repeater
}

// Unseen reports whether it is a command that ran and may have changed files, of which nothing is known.
func (op *Operation) Unseen() bool {
	if op.Tool != transcript.Bash || op.Watched {
		return false
	}
	switch op.Status {
	case transcript.Refused:
		return false
	case transcript.Unknown, transcript.Interrupted, transcript.Failed:
		if !op.Hooked && op.ExitCode == nil {
			return false // It is still running, or the client never started it.
		}
	}
	return !shell.Parse(op.Subject, op.Cwd).ReadOnly
}

// recordedChanges are the changes that the transcript shows.
func (op *Operation) recordedChanges() []Change {
	if transcript.Edits(op.Tool) && op.Status == transcript.OK && op.Subject != "" {
		change := Change{Change: version.Change{Path: op.Subject}, Kind: version.Update, Evidence: Recorded}
		if op.Created {
			change.Kind = version.Create
		}
		return []Change{change}
	}
	var changes []Change
	for _, file := range op.ShellFiles() {
		change := Change{Change: version.Change{Path: file.Path}, Kind: version.Update, Evidence: ClientDiff}
		if file.Created {
			change.Kind = version.Create
		} else if file.Deleted {
			change.Kind = version.Delete
		}
		changes = append(changes, change)
	}
	return changes
}

// Gaps says what is not known of the operation's changes. It needs the operation loaded.
func (x *Index) Gaps(ctx context.Context, op *Operation) ([]string, error) {
	var gaps []string
	for note := range strings.Lines(op.Notes) {
		gaps = append(gaps, strings.TrimSpace(note))
	}
	if op.Tool != transcript.Bash || op.Status == transcript.Refused {
		return gaps, nil
	}
	switch {
	case op.Status == transcript.Background:
		gaps = append(gaps, "Not covered: what the command changes while it is still running in the background.")
	case op.Task != "":
		gaps = append(gaps, "Not covered: what the command changed while it ran in the background.")
	}
	if op.Watched {
		task, err := rows.First(ctx, x.db, rows.Value[string], `SELECT id FROM operations INDEXED BY operations_tasks
			WHERE session = ?1 AND task != '' AND at < ?2 AND (status = 'background' OR ended > ?2)
			AND EXISTS (SELECT 1 FROM changes WHERE n = ?3)`, op.Session, op.At, op.N)
		if task != nil {
			gaps = append(gaps, *task+" was running in the background, and may have made some of these changes.")
		}
		return gaps, err
	}
	shell := op.Detail().Shell
	switch {
	case shell == nil && op.Hooked:
	case shell == nil:
		gaps = append(gaps, "Not captured: the command ran without plugdeck's hooks, or they did not finish, so what it changed is unknown.")
	case len(shell.Unavailable) > 0 && string(shell.Unavailable) != "false" && string(shell.Unavailable) != "null":
		gaps = append(gaps, "Not captured, and Claude Code's own diff of the command is unavailable.")
	default:
		gaps = append(gaps, "Not captured: these files changed during the command by Claude Code's account, "+
			"which skips ignored files and includes other programs' writes.")
		if shell.MoreFiles > 0 {
			gaps = append(gaps, fmt.Sprintf("Claude Code kept no diff for %d more files.", shell.MoreFiles))
		}
	}
	return gaps, nil
}
