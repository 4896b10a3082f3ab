package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/past"
	"plugdeck/plugins/ops-history/internal/wording"
	"plugdeck/sdk/fit"
	"plugdeck/sdk/mask"
	"plugdeck/sdk/project"
)

// countedInFull is how many files of a net change have their lines counted in its total.
const countedInFull = 5000

// netChange is what some operations left changed.
type netChange struct {
	ops.Changes
	root string
	nets []*past.Net
}

// span returns the operations that a span picks, and says in out whose they are.
func (v *view) span(ctx context.Context, in ops.Span, out *ops.Changes) ([]history.Operation, error) {
	switch {
	case in.Prompt != "" && in.Since != "":
		return nil, errors.New("prompt and since do not go together: leave one out")
	case in.Prompt != "":
		p, err := v.prompt(ctx, in.Prompt, in.Session)
		if err != nil {
			return nil, err
		}
		out.Session = p.Session
		out.Prompt = p.ID
		out.PromptText = fit.Text(p.Text, 300)
		return v.Index.Operations(ctx, p)
	case in.Since != "":
		r := new(rollback)
		operations, err := v.since(ctx, in.Since, in.Session, r)
		out.Session = r.session
		return operations, err
	}
	scope, _, err := v.scope(ctx, ops.Where{Scope: ops.ScopeSession, Session: in.Session})
	out.Session = scope.Session
	if err != nil {
		return nil, err
	}
	return v.Index.Since(ctx, scope, 0, 0)
}

func (v *view) spanChange(ctx context.Context, in ops.Span) (*netChange, error) {
	if _, err := os.Lstat(v.absolute(in.FilePath)); err != nil && in.Prompt == "" && isPrompt(in.FilePath) {
		in.Prompt, in.FilePath = in.FilePath, ""
	}
	c := new(netChange)
	operations, err := v.span(ctx, in, &c.Changes)
	if err != nil {
		return nil, err
	}
	return c, v.fillChange(ctx, c, operations, in.FilePath)
}

// fillChange gives c the files of some operations, and says what they lack.
func (v *view) fillChange(ctx context.Context, c *netChange, operations []history.Operation, filePath string) error {
	pattern, err := v.pattern(filePath)
	if err != nil {
		return err
	}
	if c.nets, err = v.Nets(ctx, operations, pattern); err != nil {
		return err
	}
	var unseen, mixed []string
	for _, op := range operations {
		phrases, err := v.Index.GitPhrases(ctx, &op)
		if err != nil {
			return err
		}
		c.root, c.Git = cmp.Or(c.root, op.Project), append(c.Git, phrases...)
		if op.Unseen() && !op.Changed {
			unseen = append(unseen, op.ID)
		}
	}
	for _, n := range c.nets {
		if err := errors.Join(v.Separate(ctx, n), v.resolve(ctx, n)); err != nil {
			return err
		}
		if n.Mixed {
			mixed = append(mixed, n.Path)
		}
	}
	c.nets = slices.DeleteFunc(c.nets, func(n *past.Net) bool { return n.Known() && n.Before.State == n.After.State })
	if len(unseen) > 0 {
		c.Notes = append(c.Notes, "Not captured, so what they changed is missing: "+wording.Some(unseen)+".")
	}
	if len(mixed) > 0 {
		c.Notes = append(c.Notes, "What someone else changed in between is included in: "+wording.Some(mixed)+".")
	}
	if c.FileCount = len(c.nets); c.FileCount == 0 && filePath != "" {
		c.Notes = append(c.Notes, fmt.Sprintf("No changed file matches %q.", fit.Text(filePath, 200)))
	}
	c.Git = c.Git[max(len(c.Git)-10, 0):]
	c.Notes = someNotes(slices.Concat(v.warnings, c.Notes))
	return nil
}

// resolve works out the sides of a change that only a transcript has, with the help of the file as it is now.
func (v *view) resolve(ctx context.Context, n *past.Net) error {
	if n.Known() || !v.mayShow(n.Path) {
		return nil
	}
	return v.Resolve(ctx, n, v.diskOf(n.Steps[0]))
}

// countLines counts the lines of the first few files, each and together.
func (v *view) countLines(ctx context.Context, nets []*past.Net, most int) (each []ops.Lines, total ops.Lines, err error) {
	each, total.Uncounted = make([]ops.Lines, min(len(nets), most)), max(len(nets)-most, 0)
	for i := 0; i < len(each) && err == nil; i++ {
		each[i].Added, each[i].Removed, err = v.Lines(ctx, nets[i])
		total.Added, total.Removed = total.Added+each[i].Added, total.Removed+each[i].Removed
	}
	return each, total, err
}

func (v *view) showChanges(ctx context.Context, in ops.ChangesInput) (ops.Changes, error) {
	c, err := v.spanChange(ctx, in.Span)
	if err != nil {
		return ops.Changes{}, err
	}
	page := changesPage{cursor: in.Cursor, diffs: in.Diffs, room: maxDiffs, files: len(c.nets)}
	if v.bounded() {
		page.room = fit.Page - fit.Size(c.Changes)
		if !in.Diffs {
			page.room = briefPage
		}
	}
	err = v.pageChange(ctx, c, page)
	return c.Changes, err
}

// changesPage says which files of a net change to give: from a cursor on, until they fill room or are so many.
type changesPage struct {
	cursor      string
	diffs       bool
	room, files int
}

// pageChange fills in a page of files. Its cursor is a file's place, and the place in that file's diff.
func (v *view) pageChange(ctx context.Context, c *netChange, page changesPage) error {
	file, within, _ := strings.Cut(page.cursor, ".")
	first, fileErr := decodeOffset(file)
	skip, withinErr := decodeOffset(within)
	if fileErr != nil || withinErr != nil || first > len(c.nets) {
		return badCursor(page.cursor)
	}
	counted, total, err := v.countLines(ctx, c.nets, countedInFull)
	c.Lines = total
	for i := first; i < len(c.nets) && err == nil; i, skip = i+1, 0 {
		row := ops.NetChange{FilePath: c.nets[i].Path, ChangeType: c.nets[i].Kind}
		if i < len(counted) {
			row.Lines = counted[i]
		} else {
			row.Added, row.Removed, err = v.Lines(ctx, c.nets[i])
		}
		if page.diffs && err == nil {
			row.Diff, err = v.netDiff(ctx, c.nets[i])
			row.Diff = row.Diff[min(skip, len(row.Diff)):]
		}
		size := fit.Size(row) + 1
		if i > first && (size > page.room || i-first == page.files) {
			c.Next = strconv.Itoa(i)
			break
		}
		if size > page.room {
			row.Diff = head(row.Diff, page.room-fit.Size(row.FilePath)-100)
			c.Files, c.Next = append(c.Files, row), fmt.Sprintf("%d.%d", i, skip+len(row.Diff))
			break
		}
		c.Files, page.room = append(c.Files, row), page.room-size
	}
	return err
}

// netDiff is masked, so that no secret is split over two pages.
func (v *view) netDiff(ctx context.Context, n *past.Net) (string, error) {
	if !v.mayShow(n.Path) {
		return n.Path + notShown, nil
	}
	unified, err := v.NetDiff(ctx, n)
	return mask.Text(unified), err
}

func (v *view) saveChanges(ctx context.Context, in ops.SaveChangesInput) (ops.Changes, error) {
	if in.Output == "" {
		return v.showChanges(ctx, ops.ChangesInput{Span: in.Span, Diffs: !in.Stat, Cursor: in.Cursor})
	}
	c, err := v.spanChange(ctx, in.Span)
	if err != nil {
		return ops.Changes{}, err
	}
	var outside []string
	inside := slices.DeleteFunc(slices.Clone(c.nets), func(n *past.Net) bool {
		isInside := project.Contains(c.root, n.Path) && !strings.Contains(n.Path[len(c.root):], "/.git/")
		if !isInside {
			outside = append(outside, n.Path)
		}
		return !isInside
	})
	patch, unknown, err := v.Patch(ctx, c.root, inside)
	if err != nil {
		return ops.Changes{}, err
	}
	if len(outside) > 0 {
		c.Notes = append(c.Notes, "Left out, being no working files of the project: "+wording.Some(outside)+".")
	}
	if len(unknown) > 0 {
		count := wording.Plural(len(unknown), "file")
		c.Notes = append(c.Notes, fmt.Sprintf("Left out, since their bytes cannot be proved: %s (%s).", wording.Some(unknown), count))
		v.call.SetExitStatus(1)
	}
	if len(patch) == 0 {
		return ops.Changes{}, errors.New(strings.Join(append([]string{"there is no change to write as a patch."}, c.Notes...), "\n"))
	}
	c.FileCount = len(inside) - len(unknown)
	c.Wrote, err = v.save(ctx, in.Output, patch, 0o600)
	return c.Changes, err
}
