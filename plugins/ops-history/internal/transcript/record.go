package transcript

import (
	"bytes"
	"cmp"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const (
	maxPrompt  = 4000
	maxSubject = 4096
)

// record is the part of a line that matters here.
type record struct {
	kind, session, cwd, agent, branch, client string
	time                                      int64
	sidechain, generated, shortened           bool
	message, result, decision, attachment     gjson.Result
	content, snapshot, trackingPath, backup   gjson.Result
}

func parseRecord(text []byte) (r record) {
	gjson.ParseBytes(text).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "type":
			r.kind = value.Str
		case "sessionId":
			r.session = value.Str
		case "cwd":
			r.cwd = value.Str
		case "agentId":
			r.agent = value.Str
		case "gitBranch":
			r.branch = value.Str
		case "version":
			r.client = value.Str
		case "timestamp":
			r.time = parseTime(value.Str)
		case "isSidechain":
			r.sidechain = value.Bool()
		case "isMeta", "isCompactSummary":
			r.generated = r.generated || value.Bool()
		case "message":
			r.message = value
		case "toolUseResult":
			r.result = value
		case "permissionDecision":
			r.decision = value
		case "attachment":
			r.attachment = value
		case "content":
			r.content = value
		case "snapshot":
			r.snapshot = value
		case "trackingPath":
			r.trackingPath = value
		case "backup":
			r.backup = value
		}
		return true
	})
	return r
}

func parseTime(text string) int64 {
	t, err := time.Parse(time.RFC3339Nano, text)
	if err != nil {
		return 0
	}
	return t.UnixMicro()
}

// parser fills one batch.
type parser struct {
	*Batch
	byID    map[string]*Operation
	backups map[Backup]bool
}

func newParser(batch *Batch) *parser {
	return &parser{Batch: batch, byID: map[string]*Operation{}, backups: map[Backup]bool{}}
}

func (p *parser) line(l line) (damaged bool) {
	if l.dropped {
		// Progress records only repeat others, and are the ones that grow this long.
		return !bytes.Contains(l.text[:4096], []byte(`"type":"progress"`))
	}
	whole, damaged := records(l.text)
	for _, text := range whole {
		r := parseRecord(text)
		r.shortened = l.shortened
		p.record(&r)
	}
	return damaged
}

func (p *parser) record(r *record) {
	if p.Session == "" {
		p.Session = strings.Clone(r.session)
	}
	if p.Cwd == "" {
		p.Cwd = strings.Clone(r.cwd)
	}
	p.Born = cmp.Or(p.Born, r.time)
	switch r.kind {
	case "assistant":
		r.message.Get("content").ForEach(func(_, block gjson.Result) bool {
			if block.Get("type").Str == "tool_use" {
				p.call(r, block)
			}
			return true
		})
	case "user":
		p.user(r)
	case "attachment":
		if r.attachment.Get("type").Str == "queued_command" {
			p.notification(r, textOf(r.attachment.Get("prompt")))
		}
	case "queue-operation":
		p.notification(r, r.content.Str)
	case "file-history-snapshot":
		r.snapshot.Get("trackedFileBackups").ForEach(func(path, backup gjson.Result) bool {
			p.backup(path.Str, backup)
			return true
		})
	case "file-history-delta":
		p.backup(r.trackingPath.Str, r.backup)
	}
}

func (p *parser) operation(id string) *Operation {
	op := p.byID[id]
	if op == nil {
		op = &Operation{ID: id}
		p.byID[id], p.Operations = op, append(p.Operations, op)
	}
	return op
}

func (p *parser) call(r *record, block gjson.Result) {
	id, tool := block.Get("id").Str, block.Get("name").Str
	if id == "" || tool == "" {
		return
	}
	op := p.operation(id)
	if op.Tool != "" {
		return
	}
	p.Latest = max(p.Latest, r.time)
	op.Call = NewCall(tool, block.Get("input").Raw, cmp.Or(r.cwd, p.Cwd))
	op.Time, op.At, op.Branch, op.Client, op.Shortened = cmp.Or(r.time, p.Latest), p.Latest, r.branch, r.client, r.shortened
	if r.sidechain || p.File.Subagent {
		op.Agent = cmp.Or(r.agent, "subagent")
	}
}

// NewCall describes a call from its JSON input.
func NewCall(tool, input, cwd string) Call {
	call := Call{Tool: tool, Cwd: cwd}
	if tool == Bash || Edits(tool) {
		call.Input = input
	}
	if tool == Bash {
		call.Subject = gjson.Get(input, "command").Str
		return call
	}
	for _, key := range []string{"file_path", "notebook_path"} {
		if path := gjson.Get(input, key).Str; path != "" {
			call.Subject = Absolute(path, cwd)
			return call
		}
	}
	for _, key := range []string{"pattern", "url", "query", "description", "skill", "path"} {
		if call.Subject = truncate(gjson.Get(input, key).Str, maxSubject); call.Subject != "" {
			break
		}
	}
	return call
}

// Absolute resolves a recorded path against cwd. Transcripts from Windows keep their drive letter.
func Absolute(path, cwd string) string {
	switch {
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	case len(path) > 2 && path[1] == ':' && (path[2] == '\\' || path[2] == '/'), strings.HasPrefix(path, `\\`):
		return path
	default:
		return filepath.Join(cwd, path)
	}
}

func (p *parser) user(r *record) {
	content := r.message.Get("content")
	var results []gjson.Result
	if content.IsArray() {
		content.ForEach(func(_, block gjson.Result) bool {
			if block.Get("type").Str == "tool_result" {
				results = append(results, block)
			}
			return true
		})
	}
	if len(results) > 1 {
		r.result = gjson.Result{} // there is no telling whose it is
	}
	for _, block := range results {
		p.result(r, block)
	}
	if len(results) > 0 {
		return
	}
	text := textOf(content)
	p.notification(r, text)
	if text = typed(text); text != "" && !r.sidechain && !r.generated && !p.File.Subagent {
		p.Prompts = append(p.Prompts, Prompt{Time: r.time, Text: truncate(text, maxPrompt)})
	}
}

func (p *parser) result(r *record, block gjson.Result) {
	id := block.Get("tool_use_id").Str
	if id == "" {
		return
	}
	op := p.operation(id)
	if op.Status != Unknown && (op.Result != "" || !r.result.IsObject()) {
		return
	}
	failed := block.Get("is_error").Bool()
	if op.Tool == "" || strings.HasSuffix(op.Tool, "Output") {
		p.polled(r)
	}
	switch {
	case failed:
		op.Outcome = Failure(textOf(block.Get("content")))
		if r.decision.Get("decision").Str == "reject" {
			op.Status = Refused
		}
	case op.Tool != "" && op.Tool != Bash && !Edits(op.Tool):
		op.Outcome = Outcome{Status: OK}
	case r.result.IsObject():
		op.Outcome = Success(r.result.Raw)
	default:
		op.Outcome = plainSuccess(textOf(block.Get("content")))
	}
	op.Ended, op.Partial = r.time, r.shortened
}

// polled notes the exit code in a result of BashOutput or TaskOutput.
func (p *parser) polled(r *record) {
	state, task := r.result, r.result.Get("shellId").Str
	if task == "" {
		state = r.result.Get("task")
		task = state.Get("task_id").Str
	}
	if code := state.Get("exitCode"); task != "" && code.Type == gjson.Number {
		p.Endings = append(p.Endings, Ending{Task: task, Time: r.time, ExitCode: new(int(code.Int()))})
	}
}

var finalCode = regexp.MustCompile(`exit code:? (-?\d+)\)?\.?$`)

func (p *parser) notification(r *record, text string) {
	if !strings.HasPrefix(text, "<task-notification>") && !strings.HasPrefix(text, "<bash-notification>") {
		return
	}
	ending := Ending{ID: tagged(text, "tool-use-id"), Task: cmp.Or(tagged(text, "task-id"), tagged(text, "shell-id")), Time: r.time}
	if match := finalCode.FindStringSubmatch(tagged(text, "summary")); match != nil {
		if code, err := strconv.Atoi(match[1]); err == nil {
			ending.ExitCode = &code
		}
	}
	if status := tagged(text, "status"); ending.ExitCode != nil || status == "killed" || status == "stopped" {
		p.Endings = append(p.Endings, ending)
	}
}

func (p *parser) backup(path string, value gjson.Result) {
	backup := Backup{Path: path, Time: parseTime(value.Get("backupTime").Str), Name: value.Get("backupFileName").Str}
	if parent := value.Get("realParentDir").Str; parent != "" {
		backup.Path = filepath.Join(parent, filepath.Base(path))
	}
	if path != "" && backup.Time != 0 && !p.backups[backup] {
		p.backups[backup], p.Backups = true, append(p.Backups, backup)
	}
}

// textOf joins the text of a message's content, which is a string or blocks.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var parts []string
	for _, text := range content.Get("#.text").Array() {
		parts = append(parts, text.Str)
	}
	return strings.Join(parts, "\n")
}

// typed returns what the user typed, without what the client puts in their turn.
func typed(text string) string {
	if name := tagged(text, "command-name"); name != "" && strings.HasPrefix(text, "<command-") {
		return strings.TrimSpace(name + " " + tagged(text, "command-args"))
	}
	for _, tag := range []string{"system-reminder", "ide_opened_file", "ide_selection"} {
		if before, rest, found := strings.Cut(text, "<"+tag+">"); found {
			_, after, _ := strings.Cut(rest, "</"+tag+">")
			text = before + after
		}
	}
	text = strings.TrimSpace(text)
	for _, prefix := range []string{"<task-notification>", "<bash-", "<local-command-", "[Request interrupted"} {
		if strings.HasPrefix(text, prefix) {
			return ""
		}
	}
	return text
}

func tagged(text, tag string) string {
	_, rest, _ := strings.Cut(text, "<"+tag+">")
	inside, _, _ := strings.Cut(rest, "</"+tag+">")
	return strings.TrimSpace(inside)
}

// truncate cuts at white space where it can, since half a secret is not masked.
func truncate(text string, size int) string {
	if len(text) <= size {
		return text
	}
	if space := strings.LastIndexAny(text[:size], " \t\n"); space > 0 {
		size = space
	}
	return strings.ToValidUTF8(text[:size], "")
}
