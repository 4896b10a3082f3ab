package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"plugdeck/plugins/internal/query"
	ops "plugdeck/plugins/ops-history"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/sdk/fit"
	"plugdeck/sdk/mask"
)

// exchangesPerPage is the most that one page of a conversation has.
const exchangesPerPage = 200

var errNoWords = errors.New("query has no word to search for: give a few words of what was said")

func (v *view) searchConversations(ctx context.Context, in ops.RecallInput) (out ops.Recall, err error) {
	about, words := mentionedPeriod(in.Query, time.Now())
	q := history.RecallQuery{Words: query.Parse(words), About: about, Limit: in.Limit}
	if q.Words.Match == nil && about == (history.Period{}) {
		return out, errNoWords
	}
	scope, listing, err := v.scope(ctx, orProject(ops.Where{Scope: in.Scope}))
	if err != nil {
		return out, err
	}
	if q.Scope, err = during(scope, in.Since, in.Until); err != nil {
		return out, err
	}
	own, err := v.ownCall(ctx)
	if err != nil {
		return out, err
	}
	q.Except = own.Prompt
	found, scorer, err := v.Index.Recall(ctx, q)
	for _, hit := range found {
		reply, err := v.Index.Reply(ctx, &hit.Prompt)
		if err != nil {
			return out, err
		}
		row := ops.Recalled{Session: hit.Session, Prompt: hit.ID, Timestamp: timestamp(hit.Time)}
		row.Snippet = "User: " + scorer.Snippet(mask.Text(hit.Text))
		if reply != "" {
			row.Snippet += "\nReply: " + scorer.Snippet(mask.Text(reply))
		}
		if listing.Scope == ops.ScopeAll {
			row.Project = hit.Project
		}
		out.Results = append(out.Results, row)
	}
	isTimely := func(hit history.Recalled) bool { return about.From <= hit.Time && hit.Time < about.Until }
	out.Scope = listing.Scope
	if len(found) == 0 {
		v.warn("No conversation in the scope %q has any of these words.", out.Scope)
	} else if about.From != 0 && !slices.ContainsFunc(found, isTimely) {
		v.warn("None of these is from the time that the query names.")
	}
	out.Warning = v.warning()
	if v.bounded() {
		out.Results = fit.Rows(out.Results, fit.Page)
	}
	return out, err
}

// showConversation pages by a cursor that has an exchange's time, and then the places in its two texts.
func (v *view) showConversation(ctx context.Context, in ops.ConversationInput) (out ops.Conversation, err error) {
	start, within, _ := strings.Cut(in.Cursor, "/")
	from, err := strconv.ParseInt(cmp.Or(start, "0"), 10, 64)
	if err != nil {
		return out, badCursor(in.Cursor)
	}
	if len(in.Prompt) >= len("01234567") && !isPrompt(in.Prompt) && in.Session == "" {
		if named, err := v.session(ctx, in.Prompt); err == nil {
			in.Prompt, in.Session = "", named.ID
		}
	}
	most := exchangesPerPage
	if in.Prompt == "" {
		scope, _, err := v.scope(ctx, ops.Where{Scope: ops.ScopeSession, Session: in.Session})
		out.Session = scope.Session
		if err != nil {
			return out, err
		}
	} else {
		p, err := v.prompt(ctx, in.Prompt, in.Session)
		if err != nil {
			return out, err
		}
		out.Session, from = p.Session, max(from, p.Time)
		if from == p.Time {
			most = 1
		}
	}
	prompts, err := v.Index.PromptsAfter(ctx, out.Session, from, most+1)
	if err == nil {
		out.Exchanges, out.Next, err = v.exchanges(ctx, prompts, most, within)
	}
	return out, err
}

// exchanges returns a page of some prompts with their replies. within is where to go on in the first.
func (v *view) exchanges(
	ctx context.Context, prompts []history.Prompt, most int, within string,
) (page []ops.Exchange, next string, _ error) {
	room := fit.Page
	for i, p := range prompts {
		reply, err := v.Index.Reply(ctx, &p)
		if err != nil {
			return nil, "", err
		}
		row := ops.Exchange{Prompt: p.ID, Timestamp: timestamp(p.Time), Text: p.Text, Reply: reply}
		if i == 0 {
			rest, err := v.pageTexts(within, room, &row.Text, &row.Reply)
			if rest != "" || err != nil {
				return []ops.Exchange{row}, fmt.Sprintf("%d/%s", p.Time, rest), err
			}
		}
		room -= fit.Size(row) + 1
		if i == most || i > 0 && room < 0 && v.bounded() {
			return page, strconv.FormatInt(p.Time, 10), nil
		}
		page = append(page, row)
	}
	return page, "", nil
}
