package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/wording"
	"plugdeck/sdk/project"
)

func (v *view) purgeHistory(ctx context.Context, in ops.PurgeInput) (out ops.Purged, err error) {
	selection, what, err := v.selection(ctx, in)
	if err != nil {
		return out, err
	}
	count := func() (ids []string, err error) {
		if err = v.refresh(ctx, nil); err == nil {
			ids, out.Prompts, err = v.Index.Selected(ctx, selection)
		}
		out.Operations = len(ids)
		return ids, err
	}
	if _, err := count(); err != nil {
		return out, err
	}
	if err := v.call.Confirm(ctx, fmt.Sprintf("Forget %s for good? That is %s and %s, with their replies and captured files. "+
		"Claude Code's own transcripts stay, and are not read again.",
		what, wording.Plural(out.Operations, "operation"), wording.Plural(out.Prompts, "prompt"))); err != nil {
		return out, err
	}
	ids, err := count()
	if err != nil {
		return out, err
	}
	// The captures go first: the history is what names them, should this have to be run again.
	if err := v.Store.Forget(ctx, v.Limits, selection, ids, in.Session == "" && in.Since == "" && in.Until == ""); err != nil {
		return out, err
	}
	return out, v.Index.Purge(ctx, selection)
}

func (v *view) selection(ctx context.Context, in ops.PurgeInput) (s capture.Selection, what string, err error) {
	if s.From, s.To, err = parsePeriod(in.Since, in.Until); err != nil {
		return s, "", err
	}
	var parts []string
	if in.Project != "" {
		s.Project = project.Resolve(v.absolute(in.Project))
		// A folder that is gone may have been a project of its own, inside another.
		if _, known, err := v.Index.Sessions(ctx, history.Scope{Projects: []string{s.Project}}, history.Key{}, 0); err != nil {
			return s, "", err
		} else if known == 0 {
			s.Project = project.Root(s.Project)
		}
		parts = append(parts, "of the project "+s.Project)
	}
	if in.Session != "" {
		session, err := v.session(ctx, in.Session)
		if err != nil {
			return s, "", err
		}
		s.Session, parts = session.ID, append(parts, "of the session "+session.ID)
	}
	if s.From != 0 {
		parts = append(parts, "from "+timestamp(s.From).Local())
	}
	if s.To != 0 {
		parts = append(parts, "up to "+timestamp(s.To).Local())
	}
	if in.All == (len(parts) > 0) {
		return s, "", errors.New("say what to forget: --project, --session, --since and --until, or else --all")
	}
	if now := time.Now().UnixMicro(); s.To == 0 || s.To > now {
		s.To = now // what happens later is recorded again
	}
	if in.All {
		return s, "the whole history", nil
	}
	return s, "the history " + strings.Join(parts, " "), nil
}
