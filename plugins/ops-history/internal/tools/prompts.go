package tools

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/plugins/ops-history/internal/wording"
	"plugdeck/sdk/fit"
)

const (
	// lastPrompt stands for the newest prompt with changes of its own that are still in effect.
	lastPrompt = "last"
	// recentPrompts is how far back that is looked for.
	recentPrompts = 500
	// countedInList is how many of a prompt's files have their lines counted in a list.
	countedInList = 200
)

var errNoneInEffect = errors.New("no recent prompt has changes that are still in effect")

func (v *view) listPrompts(ctx context.Context, in ops.PromptsInput) (out ops.Prompts, err error) {
	after, err := decodeKey(in.Cursor)
	if err != nil {
		return out, err
	}
	scope, listing, err := v.scope(ctx, in.Where)
	if err != nil {
		return out, err
	}
	rollbacks, err := v.undone(ctx, scope.Projects, "")
	if err != nil {
		return out, err
	}
	found, total, err := v.Index.Prompts(ctx, scope, after, in.Limit+1)
	listing.Limit, listing.TotalCount = in.Limit, total
	rows := fill(v, &listing, found, fit.Page, func(p *history.Prompt) ops.Prompt {
		row, rowErr := v.promptRow(ctx, p, rollbacks)
		row.Text, err = fit.Text(row.Text, 300), errors.Join(err, rowErr)
		return row
	}, promptCursor(found))
	return ops.Prompts{Prompts: rows, Listing: listing}, err
}

func promptCursor(prompts []history.Prompt) func(int) string {
	return func(i int) string { return encodeKey(history.Key{Time: prompts[i].Time, ID: prompts[i].ID}) }
}

func (v *view) promptRow(ctx context.Context, p *history.Prompt, rollbacks undone) (ops.Prompt, error) {
	row := ops.Prompt{ID: p.ID, Timestamp: timestamp(p.Time), Session: p.Session, Text: p.Text}
	operations, err := v.Index.Operations(ctx, p)
	if err != nil {
		return row, err
	}
	inEffect := false
	for _, op := range operations {
		if op.Tool == transcript.Bash {
			row.Commands++
		}
		if op.Status == transcript.Failed {
			row.Failures++
		}
		if op.Unseen() {
			row.Uncaptured++
		}
		if op.Changed {
			whole, partly := rollbacks.status(&op)
			inEffect, row.PartlyUndone = inEffect || !whole, row.PartlyUndone || whole || partly
		}
	}
	row.Undone, row.PartlyUndone = row.PartlyUndone && !inEffect, row.PartlyUndone && inEffect
	nets, err := v.Nets(ctx, operations, history.Pattern{})
	row.Files = len(nets)
	if err == nil {
		_, row.Lines, err = v.countLines(ctx, nets, countedInList)
	}
	return row, err
}

// prompt returns the last prompt, the one with an id, or the one with the only id that
// starts so. Of the sessions that repeat it, the named one counts.
func (v *view) prompt(ctx context.Context, id, session string) (*history.Prompt, error) {
	if isLast(id) {
		var last *history.Prompt
		err := v.eachInEffect(ctx, session, "", func(p *history.Prompt, _ []history.Operation) (bool, error) {
			last = p
			return true, nil
		})
		return last, err
	}
	scope := history.Scope{Projects: v.visible}
	if session != "" {
		named, err := v.session(ctx, session)
		if err != nil {
			return nil, err
		}
		scope.Session = named.ID
	}
	query := func() ([]history.Prompt, error) { return v.Index.FindPrompts(ctx, scope, strings.TrimSpace(id)) }
	found, err := lookUp(ctx, v, query, func(p history.Prompt) string { return p.Project })
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, fmt.Errorf("no prompt has the id %q%s: %s gives the ids", fit.Text(id, 100), v.here(), v.called("listPrompts", "prompts"))
	case len(found) > 1:
		return nil, fmt.Errorf("more than one prompt's id starts with %q: give more of it", id)
	}
	return &found[0], nil
}

// promptID matches the id of a prompt, whole or shortened.
var promptID = regexp.MustCompile(`^\s*` + history.PromptPrefix + `[0-9a-fA-F]+\s*$`)

// isPrompt reports whether an argument that may also be something else names a prompt.
func isPrompt(id string) bool {
	return promptID.MatchString(id) || isLast(id)
}

func isLast(id string) bool {
	return strings.EqualFold(strings.TrimSpace(id), lastPrompt)
}

// eachInEffect visits, newest first, the prompts with changes that have not been taken back, until visit is done. The caller's
// own prompt is not among them. It looks in the named session or else the caller's, and in the project if the caller's has changed nothing.
func (v *view) eachInEffect(
	ctx context.Context, session, only string, visit func(*history.Prompt, []history.Operation) (done bool, err error),
) error {
	scope, _, err := v.scope(ctx, ops.Where{Session: session})
	if err != nil {
		return err
	}
	own, err := v.ownCall(ctx)
	if err != nil {
		return err
	}
	rollbacks, err := v.undone(ctx, scope.Projects, only)
	if err != nil {
		return err
	}
	prompts, err := v.changing(ctx, scope, own.Prompt)
	if len(prompts) == 0 && err == nil && session == "" && scope.Session != "" {
		prompts, err = v.changingEarlier(ctx, scope.Session, own.Prompt)
	}
	for _, p := range prompts {
		operations, err := v.Index.Operations(ctx, &p)
		if err != nil {
			return err
		}
		operations = rollbacks.without(operations)
		if !slices.ContainsFunc(operations, func(op history.Operation) bool { return op.Changed || op.Unseen() }) {
			continue
		}
		if done, err := visit(&p, operations); done || err != nil {
			return err
		}
	}
	if err != nil {
		return err
	}
	if only != "" && only != filesOnly {
		return fmt.Errorf("%w in the files that match %q", errNoneInEffect, only)
	}
	return fmt.Errorf("%w: %s", errNoneInEffect, v.elsewhereOr(ctx, v.called("listPrompts", "prompts")+" shows the prompts"))
}

// changingEarlier is [view.changing] for a session that has changed nothing, as after /clear. A session
// that has been active beside it is another window's, whose work the user is unlikely to mean.
func (v *view) changingEarlier(ctx context.Context, caller, except string) ([]history.Prompt, error) {
	prompts, err := v.changing(ctx, history.Scope{Projects: v.own}, except)
	if len(prompts) == 0 {
		return nil, err
	}
	own, ownErr := v.session(ctx, caller)
	other, otherErr := v.session(ctx, prompts[0].Session)
	if err := errors.Join(err, ownErr, otherErr); err != nil {
		return nil, err
	}
	if other.Ended > own.Started {
		return nil, fmt.Errorf("this session has changed nothing. The project's last change is that of another window's prompt %s, %q: "+
			"give that id if the user means it", prompts[0].ID, wording.FirstLine(prompts[0].Text, 80))
	}
	v.warn("This session has changed nothing yet, so the prompt is from another session of the project.")
	return prompts, nil
}

// changing returns a scope's recent prompts that changed something or may have. except is the id of one to leave out.
func (v *view) changing(ctx context.Context, scope history.Scope, except string) ([]history.Prompt, error) {
	scope = v.nearest(ctx, scope)
	prompts, _, err := v.Index.Prompts(ctx, scope, history.Key{}, recentPrompts)
	operations, lastErr := v.Index.LastChanges(ctx, scope, recentChanges)
	wanted := map[string]bool{}
	for _, op := range operations {
		wanted[op.Prompt] = wanted[op.Prompt] || op.Prompt != except && (op.Changed || op.Unseen())
	}
	return slices.DeleteFunc(prompts, func(p history.Prompt) bool { return !wanted[p.ID] }), errors.Join(err, lastErr)
}
