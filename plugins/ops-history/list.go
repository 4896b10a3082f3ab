package opshistory

import (
	"cmp"
	"context"
	"strings"

	"github.com/dustin/go-humanize/english"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/sdk"
)

// FileChangesInput is the input of listFileChanges.
type FileChangesInput struct {
	FilePath string `json:"filePath,omitempty" max:"4096" jsonschema:"A path, part of one, or a glob"`
	Limit    int    `json:"limit,omitempty" min:"1" max:"1000" default:"100"`
	Where
	Cursor string `json:"cursor,omitempty"`
}

// FileChanges is the result of listFileChanges.
type FileChanges struct {
	Operations []FileChange `json:"operations"`
	FilePath   string       `json:"filePath"`
	Listing
	root string
}

// FileChange is what one operation did to one file.
type FileChange struct {
	ID        string    `json:"id"`
	Timestamp Timestamp `json:"timestamp"`
	Tool      string    `json:"tool"`
	FilePath  string    `json:"filePath"`
	Summary   string    `json:"summary"`
	// ChangeType is create, update or delete.
	ChangeType string `json:"changeType"`
	// Evidence is capture, transcript or bashEditDiff.
	Evidence string `json:"evidence"`
	// Doubt says why the change may be someone else's.
	Doubt string `json:"doubt,omitempty"`
}

func fileChange(step *history.Step) FileChange {
	op := &step.Op
	row := FileChange{
		ID: op.ID, Timestamp: timestamp(op.Time), Tool: op.Tool, FilePath: step.Path,
		ChangeType: step.Kind, Evidence: step.Evidence, Doubt: step.Doubt, Summary: op.Subject,
	}
	if transcript.Edits(op.Tool) {
		row.Summary = op.Tool + " operation on " + step.Path
	} else if op.Tool == transcript.Bash {
		row.Summary = "Changed during: " + sdk.Clip(op.Subject, 120)
	}
	return row
}

func (v *view) listFileChanges(ctx context.Context, in FileChangesInput) (out FileChanges, err error) {
	query := history.ChangeQuery{Limit: in.Limit + 1}
	if query.Pattern, err = v.pattern(in.FilePath); err != nil {
		return out, err
	}
	if query.After, err = decodeKey(in.Cursor); err != nil {
		return out, err
	}
	if query.Scope, out.Listing, err = v.scope(ctx, in.Where); err != nil {
		return out, err
	}
	steps, total, err := v.Index.FileChanges(ctx, query)
	if err != nil {
		return out, err
	}
	if total == 0 && in.FilePath != "" {
		v.warn("No change of a file that matches %q was found in the scope %q.", in.FilePath, out.Scope)
	} else if total == 0 {
		v.warn("No file change was found in the scope %q.", out.Scope)
	}
	out.FilePath, out.Limit, out.TotalCount, out.root = in.FilePath, in.Limit, total, v.call.Project
	if err := v.mentionOutside(ctx, query.Scope, in.Cursor); err != nil {
		return out, err
	}
	out.Operations = fill(v, &out.Listing, steps, sdk.PageSize-len(in.FilePath), fileChange, stepCursor(steps))
	return out, nil
}

func stepCursor(steps []history.Step) func(int) string {
	return func(i int) string {
		return encodeKey(history.Key{Time: steps[i].Op.Time, ID: steps[i].Op.ID, Path: steps[i].Path})
	}
}

// mentionOutside points to the last change that no operation made, if it came during the scope's last session.
func (v *view) mentionOutside(ctx context.Context, scope history.Scope, cursor string) error {
	if scope.Projects == nil && scope.Session == "" || cursor != "" {
		return nil
	}
	sessions, err := v.Index.FindSessions(ctx, scope.Projects, scope.Session)
	if len(sessions) == 0 {
		return err
	}
	outside, err := v.Index.OutsideSince(ctx, []string{sessions[0].Project}, sessions[0].Started, 1)
	if len(outside) > 0 {
		v.warn("Files also changed outside any recorded operation, last in %s. Search for the tool %s to list such changes.", outside[0].ID, capture.Outside)
	}
	return err
}

// BashHistoryInput is the input of listBashHistory.
type BashHistoryInput struct {
	Limit int `json:"limit,omitempty" min:"1" max:"1000" default:"100"`
	Where
	Cursor string `json:"cursor,omitempty"`
}

// BashHistory is the result of listBashHistory.
type BashHistory struct {
	Commands []Command `json:"commands"`
	Listing
}

// Command is one shell command. In a list, a long command is cut.
type Command struct {
	ID        string    `json:"id"`
	Timestamp Timestamp `json:"timestamp"`
	Command   string    `json:"command"`
	// ExitCode is nil when it is not known.
	ExitCode *int `json:"exitCode"`
	// Status is ok, failed, refused, interrupted, background or unknown.
	Status           string `json:"status"`
	WorkingDirectory string `json:"workingDirectory"`
	Summary          string `json:"summary"`
}

func statusOf(op *history.Operation) string {
	return cmp.Or(string(op.Status), "unknown")
}

func command(op *history.Operation) Command {
	return Command{
		ID: op.ID, Timestamp: timestamp(op.Time), Command: sdk.Clip(op.Subject, 2000), ExitCode: op.ExitCode,
		Status: statusOf(op), WorkingDirectory: op.Cwd, Summary: sdk.Clip(op.Summary, 200),
	}
}

func operationCursor(ops []history.Operation) func(int) string {
	return func(i int) string { return encodeKey(history.Key{Time: ops[i].Time, ID: ops[i].ID}) }
}

func (v *view) listBashHistory(ctx context.Context, in BashHistoryInput) (out BashHistory, err error) {
	after, err := decodeKey(in.Cursor)
	if err != nil {
		return out, err
	}
	scope, listing, err := v.scope(ctx, in.Where)
	if err != nil {
		return out, err
	}
	ops, total, err := v.Index.Commands(ctx, scope, after, in.Limit+1)
	listing.Limit, listing.TotalCount = in.Limit, total
	commands := fill(v, &listing, ops, sdk.PageSize, command, operationCursor(ops))
	return BashHistory{Commands: commands, Listing: listing}, err
}

// SessionsInput is the input of listSessions.
type SessionsInput struct {
	Scope  string `json:"scope,omitempty" enum:"project,all"`
	Limit  int    `json:"limit,omitempty" min:"1" max:"1000" default:"20"`
	Cursor string `json:"cursor,omitempty"`
}

// Sessions is the result of listSessions.
type Sessions struct {
	Sessions []Session `json:"sessions"`
	Listing
}

// Session is one conversation, with its subagents.
type Session struct {
	ID          string    `json:"id"`
	Project     string    `json:"project"`
	Started     Timestamp `json:"started"`
	LastActive  Timestamp `json:"lastActive"`
	FirstPrompt string    `json:"firstPrompt"`
	Changes     int       `json:"changes"`
	Commands    int       `json:"commands"`
	Failures    int       `json:"failures"`
}

func session(s *history.Session) Session {
	return Session{
		ID: s.ID, Project: s.Project, Started: timestamp(s.Started), LastActive: timestamp(s.Ended),
		FirstPrompt: sdk.Clip(s.Prompt, 300), Changes: s.Changes, Commands: s.Commands, Failures: s.Failures,
	}
}

func (v *view) listSessions(ctx context.Context, in SessionsInput) (out Sessions, err error) {
	after, err := decodeKey(in.Cursor)
	if err != nil {
		return out, err
	}
	scope, listing, err := v.scope(ctx, Where{Scope: cmp.Or(in.Scope, ScopeProject)})
	if err != nil {
		return out, err
	}
	found, total, err := v.Index.Sessions(ctx, scope, after, in.Limit+1)
	listing.Limit, listing.TotalCount = in.Limit, total
	rows := fill(v, &listing, found, sdk.PageSize, session, func(i int) string { return encodeKey(history.Key{Time: found[i].Ended, ID: found[i].ID}) })
	return Sessions{Sessions: rows, Listing: listing}, err
}

// relative shortens a path that lies below root.
func relative(root, path string) string {
	if rest, inside := strings.CutPrefix(path, root+"/"); inside {
		return rest
	}
	return path
}

func plural(n int, noun string) string { return english.Plural(n, noun, "") }
