package transcript

import (
	"bytes"
	"cmp"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	// maxSaid is how much is kept of a prompt, and of each message of a reply.
	maxSaid    = 64 << 10
	maxSubject = 4096
)

// record is one line's object.
type record struct {
	value
	// shortened says that its long strings were cut.
	shortened bool
}

func (r record) time() int64 {
	return parseTime(r.get("timestamp").str())
}

func (r record) flag(key string) bool {
	return r.get(key).kind() == 't'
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
	outline *outline
	byID    map[string]*Operation
	backups map[Backup]bool
}

func newParser(batch *Batch, o *outline) *parser {
	return &parser{Batch: batch, outline: o, byID: map[string]*Operation{}, backups: map[Backup]bool{}}
}

func (p *parser) line(l line) (damaged bool) {
	if l.dropped {
		// Progress records only repeat others, and are the ones that grow this long.
		return !bytes.Contains(l.text[:4096], []byte(`"type":"progress"`))
	}
	return p.outline.records(l.text, func(v value) { p.record(record{value: v, shortened: l.shortened}) })
}

func (p *parser) record(r record) {
	if p.Session == "" {
		p.Session = r.get("sessionId").str()
	}
	if p.Cwd == "" {
		p.Cwd = r.get("cwd").str()
	}
	if p.Born == 0 {
		p.Born = r.time()
	}
	switch kind := r.get("type"); {
	case kind.is("assistant"):
		p.assistant(r)
	case kind.is("user"):
		p.user(r)
	case kind.is("attachment"):
		if attachment := r.get("attachment"); attachment.get("type").is("queued_command") {
			p.queued(r, attachment)
		}
	case kind.is("queue-operation"):
		p.notification(r, r.get("content").str())
	case kind.is("file-history-snapshot"):
		for path, backup := range r.get("snapshot").get("trackedFileBackups").children() {
			p.backup(unescape(path), backup)
		}
	case kind.is("file-history-delta"):
		p.backup(r.get("trackingPath").str(), r.get("backup"))
	}
}

func (p *parser) assistant(r record) {
	message := r.get("message")
	for _, block := range message.get("content").children() {
		if block.get("type").is("tool_use") {
			p.call(r, block)
		}
	}
	fromClient := r.flag("isApiErrorMessage") || message.get("model").is("<synthetic>")
	if fromClient || r.flag("isSidechain") || p.File.Subagent {
		return
	}
	if text := strings.TrimSpace(textOf(message.get("content"))); text != "" {
		p.Replies = append(p.Replies, Message{Time: r.time(), Text: truncate(text, maxSaid)})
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

func (p *parser) call(r record, block value) {
	id, tool := block.get("id").str(), block.get("name").str()
	if id == "" || tool == "" {
		return
	}
	op := p.operation(id)
	if op.Tool != "" {
		return
	}
	time := r.time()
	p.Latest = max(p.Latest, time)
	op.Call = newCall(tool, block.get("input"), cmp.Or(r.get("cwd").str(), p.Cwd))
	op.Time = cmp.Or(time, p.Latest)
	op.At = p.Latest
	op.Shortened = r.shortened
	op.Branch, op.Client = r.get("gitBranch").str(), r.get("version").str()
	if r.flag("isSidechain") || p.File.Subagent {
		op.Agent = cmp.Or(r.get("agentId").str(), "subagent")
	}
}

// NewCall describes a call from its JSON input.
func NewCall(tool, input, cwd string) Call {
	return newCall(tool, parse(input), cwd)
}

// parse returns the value of a JSON text, or an absent one.
func parse(text string) value {
	if v, ok := new(outline).parse([]byte(text)); ok {
		return v
	}
	return value{}
}

func newCall(tool string, input value, cwd string) Call {
	if tool == Monitor && input.get("command").kind() == '"' {
		tool = Bash
	}
	call := Call{Tool: tool, Cwd: cwd}
	if tool == Bash || Edits(tool) {
		call.Input = string(input.raw())
	}
	if tool == Bash {
		call.Subject = input.get("command").str()
		return call
	}
	for _, key := range []string{"file_path", "notebook_path"} {
		if path := input.get(key).str(); path != "" {
			call.Subject = Absolute(path, cwd)
			return call
		}
	}
	for _, key := range []string{"pattern", "url", "query", "description", "skill", "path"} {
		if call.Subject = truncate(input.get(key).str(), maxSubject); call.Subject != "" {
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

func (p *parser) user(r record) {
	content, detail := r.get("message").get("content"), r.get("toolUseResult")
	var results []value
	for _, block := range content.children() {
		if block.get("type").is("tool_result") {
			results = append(results, block)
		}
	}
	if len(results) > 1 {
		detail = value{} // there is no telling whose it is
	}
	for _, block := range results {
		p.result(r, block, detail)
	}
	if len(results) > 0 {
		return
	}
	text := textOf(content)
	p.notification(r, text)
	p.prompt(r, Prompt{Message: Message{Time: r.time(), Text: text}})
}

// queued reads a message that the client handed to a turn under way: the news of
// a background task, or a prompt that the user typed meanwhile.
func (p *parser) queued(r record, attachment value) {
	text := textOf(attachment.get("prompt"))
	p.notification(r, text)
	mode := attachment.get("commandMode").str()
	origin := attachment.get("origin").get("kind").str()
	fromUser := cmp.Or(mode, "prompt") == "prompt" && cmp.Or(origin, "human") == "human"
	if !fromUser || attachment.get("isMeta").kind() == 't' {
		return
	}
	// The record may bear the time of typing, but the calls before it were made without it.
	time := max(r.time(), p.Latest+1)
	// Prompts are told apart by their times, and several can be handed over at once.
	if n := len(p.Prompts); n > 0 {
		time = max(time, p.Prompts[n-1].Time+1)
	}
	p.prompt(r, Prompt{Message: Message{Time: time, Text: text}, MidTurn: true})
}

// prompt keeps what the user typed of a message, unless the client or an agent wrote it.
func (p *parser) prompt(r record, prompt Prompt) {
	fromAgent := r.flag("isSidechain") || p.File.Subagent
	fromClient := r.flag("isMeta") || r.flag("isCompactSummary")
	if text := typed(prompt.Text); text != "" && !fromAgent && !fromClient {
		prompt.Text = truncate(text, maxSaid)
		p.Prompts = append(p.Prompts, prompt)
	}
}

func (p *parser) result(r record, block, detail value) {
	id := block.get("tool_use_id").str()
	if id == "" {
		return
	}
	op := p.operation(id)
	if op.Status != Unknown && (op.Result != "" || detail.kind() != '{') {
		return
	}
	if op.Tool == "" || strings.HasSuffix(op.Tool, "Output") {
		p.polled(r, detail)
	}
	switch {
	case block.get("is_error").kind() == 't':
		op.Outcome = Failure(textOf(block.get("content")))
		if r.get("permissionDecision").get("decision").is("reject") {
			op.Status = Refused
		}
		// The text of an interrupted command reads like that of a refused one.
		if r.get("toolCallEnded").is("stopped_during_run") {
			op.Status = Interrupted
		}
	case op.Tool != "" && op.Tool != Bash && !Edits(op.Tool):
		op.Outcome = Outcome{Status: OK}
	case detail.kind() == '{':
		op.Outcome = success(detail)
	default:
		op.Outcome = plainSuccess(textOf(block.get("content")))
	}
	op.Ended, op.Partial = r.time(), r.shortened
}

// polled notes the exit code in a result of BashOutput or TaskOutput.
func (p *parser) polled(r record, state value) {
	task := state.get("shellId").str()
	if task == "" {
		state = state.get("task")
		task = state.get("task_id").str()
	}
	if code, err := strconv.Atoi(string(state.get("exitCode").raw())); task != "" && err == nil {
		p.Endings = append(p.Endings, Ending{Task: task, Time: r.time(), ExitCode: &code})
	}
}

var finalCode = regexp.MustCompile(`exit code:? (-?\d+)\)?\.?$`)

func (p *parser) notification(r record, text string) {
	if !strings.HasPrefix(text, "<task-notification>") && !strings.HasPrefix(text, "<bash-notification>") {
		return
	}
	ending := Ending{ID: tagged(text, "tool-use-id"), Task: cmp.Or(tagged(text, "task-id"), tagged(text, "shell-id")), Time: r.time()}
	if match := finalCode.FindStringSubmatch(tagged(text, "summary")); match != nil {
		if code, err := strconv.Atoi(match[1]); err == nil {
			ending.ExitCode = &code
		}
	}
	if status := tagged(text, "status"); ending.ExitCode != nil || status == "killed" || status == "stopped" {
		p.Endings = append(p.Endings, ending)
	}
}

func (p *parser) backup(path string, entry value) {
	backup := Backup{Path: path, Time: parseTime(entry.get("backupTime").str()), Name: entry.get("backupFileName").str()}
	if parent := entry.get("realParentDir").str(); parent != "" {
		backup.Path = filepath.Join(parent, filepath.Base(path))
	}
	if path != "" && backup.Time != 0 && !p.backups[backup] {
		p.backups[backup], p.Backups = true, append(p.Backups, backup)
	}
}

// textOf joins the text of a message's content, which is a string or blocks.
func textOf(content value) string {
	if content.kind() != '[' {
		return content.str()
	}
	var parts []string
	for _, block := range content.children() {
		if text := block.get("text"); text.kind() == '"' {
			parts = append(parts, text.str())
		}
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
