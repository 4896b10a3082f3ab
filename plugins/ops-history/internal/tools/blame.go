package tools

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/plugins/ops-history/internal/diff"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/plugins/ops-history/internal/wording"
	"plugdeck/sdk/fit"
	"plugdeck/sdk/project"
)

func (v *view) blameFile(ctx context.Context, in ops.BlameInput) (out ops.Blame, err error) {
	offset, err := decodeOffset(in.Cursor)
	if err != nil {
		return out, err
	}
	if at := strings.LastIndexByte(in.FilePath, ':'); at > 0 && in.Line == 0 {
		line, _ := strconv.Atoi(in.FilePath[at+1:])
		if _, err := os.Lstat(v.absolute(in.FilePath)); err != nil && line > 0 {
			in.FilePath, in.Line = in.FilePath[:at], line
		}
	}
	out.FilePath = project.Resolve(v.absolute(in.FilePath))
	authors, err := v.authors(ctx, out.FilePath)
	if err != nil {
		return out, err
	}
	if in.Line > len(authors) {
		return out, fmt.Errorf("%s has %s, and no line %d", out.FilePath, wording.Plural(len(authors), "line"), in.Line)
	}
	room, texts := fit.Page, map[string]string{}
	for from, to := offset, offset; from < len(authors); from = to {
		op := authors[from]
		for to < len(authors) && authors[to] == op {
			to++
		}
		if op == nil || in.Line != 0 && (in.Line <= from || in.Line > to) {
			continue
		}
		if _, known := texts[op.Prompt]; !known {
			if texts[op.Prompt], err = v.promptText(ctx, op, 160); err != nil {
				return out, err
			}
		}
		row := ops.BlameRange{From: from + 1, To: to, ID: op.ID, Timestamp: timestamp(op.Time), Prompt: op.Prompt, Text: texts[op.Prompt]}
		room -= fit.Size(row) + 1
		if room < 0 && v.bounded() {
			out.Next = strconv.Itoa(from)
			break
		}
		out.Ranges = append(out.Ranges, row)
	}
	if len(out.Ranges) == 0 {
		out.Note = "No recorded operation wrote that. It may be the user's own, or older than the history."
	}
	return out, nil
}

// authors returns the operation that wrote each line of a file, or nil for a line that none did.
func (v *view) authors(ctx context.Context, path string) ([]*history.Operation, error) {
	if !v.mayShow(path) {
		return nil, fmt.Errorf("%s is outside the project: the user can ask with `plugdeck ops-history blame`", path)
	}
	disk, err := v.Disk(path)
	switch {
	case err != nil:
		return nil, err
	case disk.Kind != version.File:
		return nil, fmt.Errorf("%s is not a file that exists now", path)
	case disk.Text == nil || disk.Size > diff.MaxText:
		return nil, fmt.Errorf("%s is over %d MB, which is too large to compare by lines", path, diff.MaxText>>20)
	case diff.HasNoLines(*disk.Text):
		return nil, fmt.Errorf("%s is not text, so it has no lines", path)
	}
	projects := v.own
	if v.visible == nil && !v.owns(path) {
		projects = nil
	}
	if err := v.refresh(ctx, projects); err != nil {
		return nil, err
	}
	return v.Blame(ctx, history.Scope{Projects: v.visible}, path, disk)
}

// promptText returns the start of what the user last typed before an operation.
func (v *view) promptText(ctx context.Context, op *history.Operation, size int) (string, error) {
	text, err := v.Index.PromptText(ctx, op.Prompt)
	return fit.Text(text, size), err
}
