package past

import (
	"strings"

	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/plugins/ops-history/internal/version"
)

// Why earlier bytes are not proved.
const (
	overwritten = "it was overwritten without a capture or a backup, and transcripts lose line endings"
	lineEnds    = "the transcript does not show its earlier line endings or encoding"
	ambiguous   = "the transcript does not show where the edit was made"
	shellOnly   = "a command changed it without a capture or a backup, and Claude Code's diff loses tabs and line endings"
	moved       = "it no longer holds what the edit left, and the transcript lacks its earlier bytes"
)

// reversal takes back one step for which there is only the transcript. Each
// method also reports whether left is what the step left.
type reversal struct {
	op     *history.Operation
	detail transcript.Detail
	left   Version
	// text is left's content.
	text   string
	backup Version
	fresh  bool
}

func absent() Rewound {
	return Rewound{Version: Version{State: version.State{Kind: version.Absent}}}
}

// holds reports whether the file had this content after the operation. If that
// version is in doubt, only what the client would show of both is compared.
func (u *reversal) holds(content string) bool {
	if u.left.Kind != version.File {
		return content == "" && u.left.orEmpty
	}
	return u.text == content || u.left.Doubt != "" && shown(u.text) == shown(content)
}

// orBackup chooses the version before an edit when the transcript's text may not be exact. The client's
// backup has the real bytes, so it wins if it agrees with that text. Otherwise the text is returned with the doubt.
func (u *reversal) orBackup(text *string, doubt string) Rewound {
	switch {
	case u.backup.Text != nil && text != nil && shown(*u.backup.Text) == shown(*text), u.fresh && u.backup.Kind != version.Unknown:
		return Rewound{Version: u.backup}
	case text != nil:
		return doubted(*text, doubt)
	default:
		return Rewound{Version: Version{Doubt: doubt}}
	}
}

func (u *reversal) write() (Rewound, bool) {
	d := &u.detail
	if d.After == nil {
		return u.orBackup(nil, overwritten), false
	}
	if u.op.Created {
		return absent(), u.holds(*d.After)
	}
	earlier := d.Before
	if text, ok := unpatch(*d.After, d.Patch); earlier == nil && ok && len(d.Patch) > 0 {
		earlier = &text
	}
	// Old clients keep a file's CRLF when they overwrite it.
	return u.orBackup(earlier, overwritten), u.holds(*d.After) || u.holds(strings.ReplaceAll(lf(*d.After), "\n", "\r\n"))
}

func (u *reversal) edit() (Rewound, bool) {
	d := &u.detail
	if u.op.Created {
		before := absent()
		before.orEmpty = true
		if u.fresh && u.backup.Kind != version.Unknown {
			before.Version = u.backup
		}
		made, ok := replace("", d.Replacements, true)
		return before, ok && (u.holds(made) || len(d.Replacements) == 1 && u.holds(d.Replacements[0].New))
	}
	if u.left.Kind != version.File {
		return u.orBackup(d.Before, moved), false
	}
	after := lf(u.text)
	if u.backup.Text != nil {
		kept := lf(*u.backup.Text)
		fits := leaves(d, kept, after)
		// An edit that gives the whole new text fits any backup, so the recorded earlier text has to agree too.
		agrees := d.After == nil || d.Before != nil && lf(*d.Before) == kept
		if u.fresh || fits && agrees {
			return Rewound{Version: u.backup}, fits && sameEnds(*u.backup.Text, u.text)
		}
	}
	text, outcome := unreplace(d, after)
	switch outcome {
	case differs:
		return u.orBackup(d.Before, moved), false
	case unclear:
		return u.orBackup(nil, ambiguous), true
	}
	text, exact := withEnds(text, u.text, u.op.Client, d.Replacements)
	before := Rewound{Version: Of(0, text), Partly: d.Before == nil}
	before.Doubt = u.left.Doubt
	if !exact {
		before.Doubt = lineEnds
	}
	return before, true
}

// sameEnds reports whether nobody has converted a file between two versions.
func sameEnds(a, b string) bool {
	return !strings.Contains(a, "\n") || !strings.Contains(b, "\n") || strings.Contains(a, "\r\n") == strings.Contains(b, "\r\n")
}

func (u *reversal) command(step *history.Step) (Rewound, bool) {
	file := shellFile(u.op, step.Path)
	fits := file.Deleted == (u.left.Kind == version.Absent) && u.left.Kind != version.Unknown
	if !fits || len(file.Hunks) == 0 {
		u.fresh = false // nothing shows what the command left, so a backup cannot be checked against it
		return u.orBackup(nil, shellOnly), fits
	}
	text, ok := unpatch(u.text, file.Hunks)
	switch {
	case !ok:
		return u.orBackup(nil, shellOnly), false
	case file.Created:
		return absent(), text == ""
	default:
		return u.orBackup(&text, shellOnly), true
	}
}

func shellFile(op *history.Operation, path string) transcript.ShellFile {
	for _, file := range op.ShellFiles() {
		if file.Path == path {
			return file
		}
	}
	return transcript.ShellFile{}
}
