package transcript

import (
	"cmp"
	"encoding/json"
	"strings"

	"plugdeck/plugins/ops-history/internal/diff"
)

// Detail is the input and result of a command or an edit, whichever client wrote them.
type Detail struct {
	Stdout, Stderr string
	// Meaning is how the client read an exit code that it tolerated.
	Meaning string
	// OutputFile is where the client says that it saved a long output. It is not to be trusted.
	OutputFile string
	// Shell is the client's own record of what a command changed, or nil.
	Shell *ShellDiff

	// Replacements are the steps of an Edit or a MultiEdit.
	Replacements []Replacement
	// Before and After are the whole file where the client kept it. Their line ends may not be the disk's.
	Before, After *string
	// Patch has each leading tab turned into two spaces.
	Patch []diff.Hunk
	// Bare says that the client kept no result, so all of this is from the input.
	Bare bool
}

// Replacement is one step of an edit.
type Replacement struct {
	Old string `json:"old_string"`
	New string `json:"new_string"`
	All bool   `json:"replace_all"`
}

// ShellDiff is the client's bashEditDiff.
type ShellDiff struct {
	Files        []ShellFile `json:"files"`
	ChangedFiles []string    `json:"changedFiles"`
	DeletedFiles []string    `json:"deletedFiles"`
	MoreFiles    int         `json:"moreFiles"`
	// Unavailable is true, or a reason.
	Unavailable json.RawMessage `json:"unavailable"`
}

// ShellFile is one file of a [ShellDiff].
type ShellFile struct {
	Path    string      `json:"filePath"`
	Hunks   []diff.Hunk `json:"hunks"`
	Created bool        `json:"created"`
	Deleted bool        `json:"deleted"`
}

type input struct {
	Replacement
	Edits     []Replacement `json:"edits"`
	Content   *string       `json:"content"`
	NewSource string        `json:"new_source"`
}

type result struct {
	Stdout     string        `json:"stdout"`
	Stderr     string        `json:"stderr"`
	Meaning    string        `json:"returnCodeInterpretation"`
	OutputFile string        `json:"persistedOutputPath"`
	Shell      *ShellDiff    `json:"bashEditDiff"`
	Old        *string       `json:"oldString"`
	New        string        `json:"newString"`
	All        bool          `json:"replaceAll"`
	Edits      []Replacement `json:"edits"`
	Content    *string       `json:"content"`
	Original   *string       `json:"originalFile"`
	Contents   *string       `json:"originalFileContents"`
	Notebook   *string       `json:"original_file"`
	Updated    *string       `json:"updated_file"`
	OldSource  string        `json:"old_source"`
	Patch      []diff.Hunk   `json:"structuredPatch"`
}

// Detail decodes the operation's input and result. The result wins, since the
// client and the user may both alter what the model asked for.
func (op *Operation) Detail() Detail {
	var in input
	var out result
	// A key of an unexpected type is left empty, and the others are still filled.
	_, _ = json.Unmarshal([]byte(op.Input), &in), json.Unmarshal([]byte(op.Result), &out)
	d := Detail{
		Stdout: out.Stdout, Stderr: out.Stderr, Meaning: out.Meaning, OutputFile: out.OutputFile, Shell: out.Shell,
		Before: cmp.Or(out.Original, out.Contents, out.Notebook), Patch: out.Patch, Bare: op.Result == "",
	}
	switch op.Tool {
	case Bash:
		if d.Bare && (op.Status == OK || op.Task != "") {
			d.Stdout = op.Text
		} else if d.Bare {
			d.Stderr = op.Text
		}
	case "Write":
		d.After = cmp.Or(out.Content, in.Content)
	case "NotebookEdit":
		d.After = out.Updated
		d.Replacements = []Replacement{{Old: out.OldSource, New: in.NewSource}}
	case "MultiEdit":
		d.Replacements = out.Edits
		if len(out.Edits) == 0 {
			d.Replacements = in.Edits
		}
	case "Edit":
		d.Replacements = []Replacement{in.Replacement}
		if out.Old != nil {
			d.Replacements = []Replacement{{Old: *out.Old, New: out.New, All: out.All || in.All}}
		}
	}
	if op.Created {
		d.Before = new("")
	}
	return d
}

// ShellFiles returns every file that the client saw a command change, with
// absolute paths. Those that it only names have no hunks.
func (op *Operation) ShellFiles() []ShellFile {
	if op.Tool != Bash || !strings.Contains(op.Result, `"bashEditDiff"`) {
		return nil
	}
	shell := op.Detail().Shell
	if shell == nil {
		return nil
	}
	var files []ShellFile
	seen := map[string]bool{}
	add := func(file ShellFile) {
		if path := Absolute(file.Path, op.Cwd); file.Path != "" && !seen[path] {
			file.Path, seen[path] = path, true
			files = append(files, file)
		}
	}
	for _, file := range shell.Files {
		add(file)
	}
	for _, path := range shell.DeletedFiles {
		add(ShellFile{Path: path, Deleted: true})
	}
	for _, path := range shell.ChangedFiles {
		add(ShellFile{Path: path})
	}
	return files
}

// Written returns the text that an edit put in its file. It needs the operation's input.
func (op *Operation) Written() string {
	if !Edits(op.Tool) || op.Status != OK {
		return ""
	}
	input := parse(op.Input)
	texts := []string{input.get("content").str(), input.get("new_string").str(), input.get("new_source").str()}
	for _, step := range input.get("edits").children() {
		texts = append(texts, step.get("new_string").str())
	}
	return strings.TrimSpace(strings.Join(texts, "\n"))
}
