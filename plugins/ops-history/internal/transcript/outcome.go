package transcript

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// Status is how an operation ended.
type Status string

// The statuses.
const (
	Unknown     Status = ""
	OK          Status = "ok"
	Failed      Status = "failed"
	Refused     Status = "refused"
	Interrupted Status = "interrupted"
	Background  Status = "background"
)

const (
	maxSummary = 1000
	maxText    = 64 << 10
)

// Outcome is the result half of an operation.
type Outcome struct {
	Status Status
	// ExitCode is nil unless it is known. See [Operation.Settle].
	ExitCode *int
	Ended    int64
	// Summary is the first line of the output.
	Summary string
	// Task is the client's name for a background command.
	Task string
	// Created says that an edit made the file.
	Created bool
	// Result is the client's JSON detail. Text stands in for it after a
	// failure, and in subagents of recent clients.
	Result, Text string
	// Partial says that long strings of the result were cut.
	Partial bool
}

// Success reads the JSON detail of a call that did not fail.
func Success(result string) Outcome {
	return success(parse(result))
}

func success(result value) Outcome {
	o := Outcome{Status: OK, ExitCode: new(0), Result: string(result.raw())}
	o.Task = cmp.Or(result.get("backgroundTaskId").str(), result.get("taskId").str())
	meaning := result.get("returnCodeInterpretation").str()
	o.Summary = cmp.Or(summary(result.get("stdout")), summary(result.get("stderr")), meaning)
	o.Created = result.get("type").is("create") || result.get("oldString").is("") && result.get("originalFile").is("")
	for _, first := range result.get("edits").children() {
		o.Created = first.get("old_string").is("") && result.get("originalFileContents").is("")
		break
	}
	if result.get("interrupted").kind() == 't' {
		o.Status = Interrupted
	}
	if o.Task != "" {
		o.Status = Background
	}
	if o.Status != OK || meaning != "" {
		o.ExitCode = nil
	}
	return o
}

var backgrounded = regexp.MustCompile(`^Command (?:running in background with ID: |` +
	`(?:did not complete|was manually backgrounded|exceeded)[^\n]*?ID: )([\w-]+)`)

func plainSuccess(text string) Outcome {
	if match := backgrounded.FindStringSubmatch(text); match != nil {
		return Outcome{Status: Background, Task: match[1], Text: truncate(text, maxText)}
	}
	if text == "(Bash completed with no output)" {
		text = ""
	}
	return Outcome{
		Status: OK, ExitCode: new(0), Summary: firstLine(text), Text: truncate(text, maxText), Created: strings.HasPrefix(text, "File created"),
	}
}

var (
	exitLine = regexp.MustCompile(`^(?:Error: )?Exit code (-?\d+)\n?`)
	refusal  = regexp.MustCompile(`^(?:The user doesn't want to|Permission (?:to use|for this)|Claude requested permissions|` +
		`This (?:Bash )?command (?:requires|contains)|PreToolUse:|Hook PreToolUse)`)
)

// Failure reads the text of a call that failed.
func Failure(text string) Outcome {
	o := Outcome{Status: Failed}
	if inner := tagged(text, "tool_use_error"); strings.HasPrefix(text, "<tool_use_error>") {
		text = inner
	}
	if match := exitLine.FindStringSubmatch(text); match != nil {
		if code, err := strconv.Atoi(match[1]); err == nil && code != 0 {
			o.ExitCode = &code
		}
		text = text[len(match[0]):]
	} else if refusal.MatchString(text) {
		o.Status = Refused
	} else if strings.HasPrefix(text, "[Request interrupted") || strings.HasPrefix(text, "Cancelled: ") ||
		strings.HasPrefix(text, "Sibling tool call errored") {
		o.Status = Interrupted
	}
	o.Text, o.Summary = truncate(text, maxText), firstLine(text)
	return o
}

// Settle drops what the outcome says that does not apply to the tool. A result
// may be read before its call, so this waits until both are known.
func (op *Operation) Settle() {
	switch {
	case op.Tool == "" || op.Status == Unknown:
	case op.Tool == Bash:
		if op.Status == OK && op.Result == "" && op.Task == "" && gjson.Get(op.Input, "run_in_background").Bool() {
			op.Status, op.ExitCode = Background, nil
		}
	case op.Status != OK && op.Status != Background:
		op.ExitCode, op.Result = nil, ""
	case Edits(op.Tool):
		op.ExitCode, op.Summary, op.Text = nil, "", ""
		if op.Result == "" && op.Tool == "Edit" {
			op.Created = gjson.Get(op.Input, "old_string").Raw == `""`
		}
		// NotebookEdit reports a failure inside a successful result.
		if op.Tool == "NotebookEdit" {
			if reason := gjson.Get(op.Result, "error").Str; reason != "" {
				op.Outcome = Outcome{Status: Failed, Ended: op.Ended, Summary: firstLine(reason), Text: reason}
			}
		}
	default:
		op.Outcome = Outcome{Status: OK, Ended: op.Ended}
	}
}

// summary is the first line of a string, of which it decodes little more than that.
func summary(output value) string {
	text := output.start(200)
	if !strings.Contains(strings.TrimSpace(text), "\n") {
		text = output.start(2 * maxSummary)
	}
	return firstLine(text)
}

func firstLine(text string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return truncate(strings.TrimSpace(first), maxSummary)
}
