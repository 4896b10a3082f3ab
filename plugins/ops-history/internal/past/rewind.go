// Package past works out what a file held at an earlier point.
//
// A capture says so outright. A transcript has lost line ends, tabs and large
// files, so an edit is reversed on the bytes that it left, and the result counts
// as exact only when no other is possible.
package past

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/plugins/ops-history/internal/version"
)

// Reader reads earlier versions.
type Reader struct {
	Index *history.Index
	Store *capture.Store
	// FileSize is the largest file that is read from disk.
	FileSize int64
}

// Version is a file at one point. Its Kind is unknown if nothing tells.
type Version struct {
	version.State
	// Text is the content, unless that is in the store or there is none.
	Text *string
	// Doubt, if set, is why the bytes are not proved. Text is then right but for
	// line ends and leading tabs.
	Doubt string
	// orEmpty says that an absent file may have been an empty one.
	orEmpty bool
}

// Of returns the version of a file that holds text.
func Of(mode fs.FileMode, text string) Version {
	return Version{State: version.Of(version.File, mode, []byte(text)), Text: &text}
}

// doubted returns a file whose text is known, but whose bytes are not proved.
func doubted(text, doubt string) Rewound {
	v := Of(0o644, text)
	v.Doubt = doubt
	return Rewound{Version: v}
}

// Content returns a version's bytes.
func (r *Reader) Content(ctx context.Context, v Version) (string, error) {
	if v.Text != nil {
		return *v.Text, nil
	}
	content, err := r.Store.Content(ctx, v.State)
	return string(content), err
}

// contents returns the bytes of the two sides of a change.
func (r *Reader) contents(ctx context.Context, before, after Version) (old, updated string, err error) {
	if old, err = r.Content(ctx, before); err == nil {
		updated, err = r.Content(ctx, after)
	}
	return old, updated, err
}

// Disk returns the file at path as it is now, with its content.
func (r *Reader) Disk(path string) (Version, error) {
	state, content, err := version.Observe(path, r.FileSize)
	disk := Version{State: state}
	if state.Read() {
		disk.Text = new(string(content))
	}
	return disk, err
}

// Rewound is a file before some steps.
type Rewound struct {
	Version
	// Conflict, if set, is why going back may take someone else's work with it.
	Conflict string
	// Partly says that only the edited lines could be compared with what the steps left.
	Partly bool
}

// Rewind takes a file back through its steps, which are oldest first, from the
// version that it is in.
func (r *Reader) Rewind(ctx context.Context, from Version, steps []history.Step) (Rewound, error) {
	at := Rewound{Version: from}
	for i := range slices.Backward(steps) {
		step := &steps[i]
		reverse := r.reverseRecorded
		if step.Evidence == history.Captured {
			reverse = r.reverseCaptured
		}
		before, fits, err := reverse(ctx, at.Version, step)
		if err != nil {
			return at, err
		}
		switch {
		case at.Conflict != "":
		case !fits && i == len(steps)-1:
			at.Conflict = "it has changed since " + step.Op.ID
		case !fits && at.Kind == version.Unknown:
			at.Conflict = fmt.Sprintf("nothing shows that it stayed the same between %s and %s", step.Op.ID, steps[i+1].Op.ID)
		case !fits:
			at.Conflict = fmt.Sprintf("something else changed it between %s and %s", step.Op.ID, steps[i+1].Op.ID)
		default:
			at.Conflict = step.Doubt
		}
		at.Version, at.Partly = before.Version, before.Partly
	}
	return at, nil
}

func (r *Reader) reverseCaptured(ctx context.Context, left Version, step *history.Step) (before Rewound, fits bool, err error) {
	before.State = step.Before
	after := step.After
	switch {
	case left.orEmpty && after.Kind == version.File && after.Size == 0,
		after.Kind == version.Opaque && (left.Kind == version.Folder || left.Kind == version.Opaque),
		after.Kind == version.Folder && left.Kind == version.Opaque,
		after.Kind == version.Uncaptured:
		return before, true, nil
	case left.Kind != after.Kind:
		return before, false, nil
	case left.Doubt != "" && left.Text != nil:
		content, err := r.Store.Content(ctx, after)
		if errors.Is(err, capture.ErrGone) {
			return before, false, nil
		}
		return before, shown(string(content)) == shown(*left.Text), err
	case after.HasContent() && (!after.Read() || !left.Read()):
		return before, left.Size == after.Size && left.Mode == after.Mode, nil
	default:
		return before, left.State == after, nil
	}
}

func (r *Reader) reverseRecorded(ctx context.Context, left Version, step *history.Step) (before Rewound, fits bool, err error) {
	op := *step.Op
	if err := r.Index.Load(ctx, &op); err != nil {
		return before, false, err
	}
	if op.Partial || op.Shortened && op.Result == "" {
		return Rewound{Version: Version{Doubt: "its record was too long to keep whole"}}, true, nil
	}
	u := reversal{op: &op, detail: op.Detail(), left: left}
	if left.Kind == version.File {
		if u.text, err = r.Content(ctx, left); errors.Is(err, capture.ErrGone) {
			u.left = Version{}
		} else if err != nil {
			return before, false, err
		}
	}
	if u.backup, u.fresh, err = r.backup(ctx, step); err != nil {
		return before, false, err
	}
	switch op.Tool {
	case transcript.Bash:
		before, fits = u.command(step)
	case "Write":
		before, fits = u.write()
	default:
		before, fits = u.edit()
	}
	if left.Kind == version.File && before.Kind == version.File {
		before.Mode = left.Mode // none of these changes it
	}
	return before, fits, nil
}

// backup returns the client's copy of the file from after its previous change,
// and whether it was made for this very step.
func (r *Reader) backup(ctx context.Context, step *history.Step) (v Version, fresh bool, err error) {
	names := []string{step.Path, step.Op.Subject}
	backups, err := r.Index.Backups(ctx, 0, step.Op.Ended, names...)
	if err != nil || len(backups) == 0 {
		return v, false, err
	}
	latest := backups[0]
	changes, err := r.Index.PathHistory(ctx, history.Scope{}, names...)
	for _, other := range changes {
		if other.Op.N != step.Op.N && other.Op.Tool != capture.Outside && latest.Time <= other.Op.Ended && other.Op.Ended <= step.Op.Ended {
			return v, false, err
		}
	}
	fresh = latest.Time >= step.Op.Time
	if latest.Name == "" {
		return Version{State: version.State{Kind: version.Absent}}, fresh, err
	}
	// A fork names the same backup in a folder of its own, and the client prunes either.
	for _, named := range backups {
		if named.Backup == latest.Backup {
			state, content, _ := version.Observe(transcript.BackupPath(named.Session, named.Name), r.FileSize)
			if state.Kind == version.File && state.Read() {
				return Of(state.Mode, string(content)), fresh, err
			}
		}
	}
	return v, false, err
}
