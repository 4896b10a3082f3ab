package plugin_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/plugins/ops-history/internal/plugin"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/sdk"
	"plugdeck/sdk/sdktest"
)

// token has the shape of a secret. It is joined here so that scanners pass over this file.
var token = "ghp_" + strings.Repeat("a1B2c3", 6)

// world is a project with the plugin, and an agent whose hooks run.
type world struct {
	*sdktest.Host
	t       testing.TB
	session string
	// count numbers ids and makes the transcripts' clock tick, for every window.
	count *int
	// heard, if set, collects what hooks say. Otherwise they must say nothing.
	heard *[]sdk.HookResult
}

func newWorld(t testing.TB) *world {
	host := sdktest.New(t, plugin.New())
	host.DataDir = filepath.Join(filepath.Dir(host.DataDir), "plugins", "ops-history") // This is where the real host puts it.
	return &world{Host: host, t: t, session: "main", count: new(0)}
}

// window is another process, with a session of its own.
func (w *world) window(session string) *world {
	return &world{Host: w.Window(plugin.New()), t: w.t, session: session, count: w.count, heard: w.heard}
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) equal(what string, got, want any) {
	w.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (w *world) contains(got any, wants ...string) {
	w.t.Helper()
	for _, want := range wants {
		if text := fmt.Sprint(got); !strings.Contains(text, want) {
			w.t.Fatalf("%q is missing from:\n%s", want, text)
		}
	}
}

func (w *world) lacks(got any, unwanted string) {
	w.t.Helper()
	if text := fmt.Sprint(got); strings.Contains(text, unwanted) {
		w.t.Fatalf("%q is in:\n%.2000q", unwanted, text)
	}
}

// fails calls a tool, whose error must contain each of wants.
func (w *world) fails(tool string, input any, wants ...string) {
	w.t.Helper()
	out, err := sdktest.Call[json.RawMessage](w.Host, tool, input)
	if err == nil {
		w.t.Fatalf("%s succeeded: %s", tool, out)
	}
	w.contains(err, wants...)
}

func (w *world) id() string {
	*w.count++
	return fmt.Sprintf("toolu_%04d", *w.count)
}

func (w *world) path(name string) string {
	return filepath.Join(w.Project, name)
}

func (w *world) read(name string) string {
	w.t.Helper()
	content, err := os.ReadFile(w.path(name))
	w.must(err)
	return string(content)
}

// sh runs a command as the user would, with no hook.
func (w *world) sh(script string) string {
	w.t.Helper()
	out, err := w.run(script)
	if err != nil {
		w.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return out
}

func (w *world) run(script string) (string, error) {
	command := exec.Command("sh", "-c", script)
	command.Dir = w.Project
	command.Env = []string{
		"HOME=" + w.Home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.invalid", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.invalid",
	}
	out, err := command.CombinedOutput()
	return string(out), err
}

func (w *world) commit() {
	w.sh("git init -q -b main . && git add -A && git commit -qm work")
}

func quote(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// begin sends the hook before a tool, and returns the event for [world.end].
func (w *world) begin(tool, input string) sdk.Event {
	event := sdk.Event{Name: "PreToolUse", SessionID: w.session, ToolName: tool, ToolUseID: w.id(), ToolInput: []byte(input)}
	w.hook(event)
	return event
}

func (w *world) end(event sdk.Event) string {
	event.Name = "PostToolUse"
	if event.Error != "" {
		event.Name = "PostToolUseFailure"
	}
	w.hook(event)
	return event.ToolUseID
}

func (w *world) hook(event sdk.Event) {
	w.t.Helper()
	result, err := w.Hook(event)
	w.must(err)
	if w.heard != nil && result != (sdk.HookResult{}) {
		*w.heard = append(*w.heard, result)
	} else {
		w.equal("what the hook says", result, sdk.HookResult{})
	}
}

func (w *world) beginBash(script string) sdk.Event {
	return w.begin("Bash", `{"command":`+quote(script)+`}`)
}

// bash runs a command as the agent, and returns its id.
func (w *world) bash(script string) string {
	event := w.beginBash(script)
	out, err := w.run(script)
	event.ToolResponse = []byte(`{"stdout":` + quote(out) + `,"stderr":""}`)
	if err != nil {
		var exit *exec.ExitError
		if !errors.As(err, &exit) {
			w.t.Fatal(err)
		}
		event.ToolResponse = nil
		event.Error = fmt.Sprintf("Exit code %d\n%s", exit.ExitCode(), out)
	}
	return w.end(event)
}

// interrupted runs a command that the user stops, so that it has no second hook and its result reads like a refusal.
func (w *world) interrupted(script string) string {
	id := w.beginBash(script).ToolUseID
	_, _ = w.run(script)
	w.reject(id, script, `"toolCallEnded":"stopped_during_run",`)
	w.commands(nil) // The user's next prompt would come seconds later.
	return id
}

// reject records a command as one that the user did not want. extra is further members of the records.
func (w *world) reject(id, script, extra string) {
	l := w.log(w.session)
	l.extra = extra + `"timestamp":` + quote(time.Now()) + ","
	l.raw(l.callRecord(id, "Bash", `{"command":`+quote(script)+`}`) +
		l.resultRecord(id, "The user doesn't want to proceed with this tool use.", `"User rejected tool use"`))
}

// write is the agent's Write.
func (w *world) write(name, content string) string {
	event := w.begin("Write", fmt.Sprintf(`{"file_path":%s,"content":%s}`, quote(w.path(name)), quote(content)))
	if os.MkdirAll(filepath.Dir(w.path(name)), 0o755) != nil || os.WriteFile(w.path(name), []byte(content), 0o644) != nil {
		event.Error = "it cannot be written"
	}
	return w.end(event)
}

// tree describes everything in the project but its own .git.
func (w *world) tree() map[string]string {
	w.t.Helper()
	found := map[string]string{}
	w.must(filepath.WalkDir(w.Project, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == w.path(".git") && entry.IsDir() {
			return map[bool]error{true: fs.SkipDir, false: err}[err == nil]
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			content = w.read(path[len(w.Project):])
		}
		found[path[len(w.Project):]] = info.Mode().String() + " " + content
		return nil
	}))
	return found
}

// state is [world.tree] with all that git says of the project's repository.
func (w *world) state() map[string]string {
	found := w.tree()
	for _, question := range []string{
		"git symbolic-ref -q HEAD; git rev-parse -q --verify HEAD", "git for-each-ref refs/heads refs/tags refs/bisect", "git stash list --format='%H %gs'",
		"git ls-files -s -v", "ls .git | grep -E '^(MERGE_HEAD|CHERRY_PICK_HEAD|rebase-|sequencer)'", "git config --local --get-regexp ^branch | sort",
		"git sparse-checkout list",
		"git fsck --no-dangling --no-reflogs --connectivity-only 2>&1 | grep -v -e notice -e reflog",
	} {
		found["<"+question+">"], _ = w.run("test -d .git && { " + question + "; }")
	}
	return found
}

// changes lists the file changes, oldest operation last, as "type name".
func (w *world) changes(input any) []string {
	w.t.Helper()
	var rows []string
	for _, row := range sdktest.Must[ops.FileChanges](w.Host, "listFileChanges", input).Operations {
		rows = append(rows, row.ChangeType+" "+strings.TrimPrefix(row.FilePath, w.Project+"/"))
	}
	return rows
}

func (w *world) commands(input any) ops.BashHistory {
	w.t.Helper()
	return sdktest.Must[ops.BashHistory](w.Host, "listBashHistory", input)
}

func (w *world) commandTexts(input any) []string {
	w.t.Helper()
	var texts []string
	for _, row := range w.commands(input).Commands {
		texts = append(texts, row.Command)
	}
	return texts
}

func (w *world) show(id string) ops.OperationDiff {
	w.t.Helper()
	return sdktest.Must[ops.OperationDiff](w.Host, "showOperationDiff", ops.OperationDiffInput{ID: id})
}

func (w *world) preview(target ops.Target) ops.Rollback {
	w.t.Helper()
	return sdktest.Must[ops.Rollback](w.Host, "rollbackOperations", ops.RollbackInput{Target: target})
}

func (w *world) rollBack(target ops.Target) ops.Rollback {
	w.t.Helper()
	return sdktest.Must[ops.Rollback](w.Host, "rollbackOperations", ops.RollbackInput{Target: target, Apply: true})
}

// blocked checks that a rollback is refused for these reasons, and changes nothing.
func (w *world) blocked(target ops.Target, wants ...string) {
	w.t.Helper()
	before := w.tree()
	w.fails("rollbackOperations", ops.RollbackInput{Target: target, Apply: true}, wants...)
	w.equal("the files after a refusal", w.tree(), before)
}

// log is a transcript that a test writes.
type log struct {
	w                          *world
	path, session, cwd, client string
	// extra is further members of each record, each with a comma after it.
	extra string
}

var epoch = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func (w *world) log(session string) *log {
	return w.logIn(w.Project, session)
}

func (w *world) logIn(cwd, session string) *log {
	path := filepath.Join(transcript.Root(), transcript.FolderPrefix(cwd), session+".jsonl")
	return &log{w: w, path: path, session: session, cwd: cwd, client: "2.1.358"}
}

// now is the transcripts' time, which advances by a second with each record.
func (w *world) now() string {
	return epoch.Add(time.Duration(*w.count) * time.Second).Format(time.RFC3339)
}

func (l *log) raw(text string) {
	l.w.t.Helper()
	l.w.must(os.MkdirAll(filepath.Dir(l.path), 0o700))
	file, err := os.OpenFile(l.path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	l.w.must(err)
	_, err = file.WriteString(text)
	l.w.must(err)
	l.w.must(file.Close())
}

func (l *log) record(kind, members string) string {
	*l.w.count++
	return fmt.Sprintf(`{%s"type":%q,%s,"timestamp":%q,"cwd":%s,"sessionId":%q,"version":%q}`+"\n", l.extra, kind, members, l.w.now(), quote(l.cwd), l.session, l.client)
}

func (l *log) prompt(text string) {
	l.raw(l.record("user", `"message":{"role":"user","content":`+quote(text)+`}`))
}

func (l *log) callRecord(id, tool, input string) string {
	return l.record("assistant", fmt.Sprintf(`"message":{"content":[{"type":"tool_use","id":%q,"name":%q,"input":%s}]}`, id, tool, input))
}

// resultRecord is a failure if detail is a string, and has no detail if that is empty.
func (l *log) resultRecord(id, text, detail string) string {
	members := fmt.Sprintf(`"message":{"content":[{"tool_use_id":%q,"type":"tool_result","content":%s,"is_error":%t}]}`, id, quote(text), strings.HasPrefix(detail, `"`))
	if detail != "" {
		members += `,"toolUseResult":` + detail
	}
	return l.record("user", members)
}

func (l *log) tool(tool, input, text, detail string) string {
	id := l.w.id()
	l.raw(l.callRecord(id, tool, input) + l.resultRecord(id, text, detail))
	return id
}

func (l *log) bash(command, stdout string) string {
	return l.tool("Bash", `{"command":`+quote(command)+`}`, stdout, `{"stdout":`+quote(stdout)+`,"stderr":"","interrupted":false}`)
}

func (l *log) failure(command, text string) string {
	return l.tool("Bash", `{"command":`+quote(command)+`}`, text, quote("Error: "+text))
}

func (l *log) create(name, content string) string {
	return l.tool("Write", fmt.Sprintf(`{"file_path":%s,"content":%s}`, quote(filepath.Join(l.cwd, name)), quote(content)),
		"File created successfully", `{"type":"create","content":`+quote(content)+`,"structuredPatch":[],"originalFile":null}`)
}

func (l *log) overwrite(name, original, content string) string {
	return l.tool("Write", fmt.Sprintf(`{"file_path":%s,"content":%s}`, quote(filepath.Join(l.cwd, name)), quote(content)),
		"updated", fmt.Sprintf(`{"type":"update","content":%s,"originalFile":%s}`, quote(content), quote(original)))
}

// edit records an Edit. more is the members of its result besides the two strings.
func (l *log) edit(name, old, updated, more string) string {
	return l.tool("Edit", fmt.Sprintf(`{"file_path":%s,"old_string":%s,"new_string":%s}`, quote(filepath.Join(l.cwd, name)), quote(old), quote(updated)),
		"updated", fmt.Sprintf(`{"oldString":%s,"newString":%s,%s}`, quote(old), quote(updated), more))
}

func original(text string) string {
	return `"originalFile":` + quote(text)
}
