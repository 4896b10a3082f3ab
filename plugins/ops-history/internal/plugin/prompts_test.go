package plugin_test

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/sdk"
	"plugdeck/sdk/fit"
	"plugdeck/sdk/sdktest"
)

// live returns the session's transcript, whose records have the real time, as captures do.
func (w *world) live() *log {
	l := w.log(w.session)
	l.extra = `"timestamp":` + quote(time.Now()) + ","
	return l
}

// ask is the user typing a prompt. It returns the prompt's id.
func (w *world) ask(text string) string {
	w.live().prompt(text)
	return w.prompts(`{"session":` + quote(w.session) + `}`)[0].ID
}

func (l *log) reply(text string) {
	thinking := `{"type":"thinking","thinking":"private musings"}`
	l.raw(l.record("assistant", `"message":{"content":[`+thinking+`,{"type":"text","text":`+quote(text)+`}]}`))
}

// calling makes the tools' calls those of the agent in this session.
func (w *world) calling(tool, input string) {
	id, l := w.id(), w.live()
	l.raw(l.callRecord(id, "mcp__plugdeck__"+tool, input))
	w.Meta = `{"claudecode/toolUseId":` + quote(id) + `}`
}

func (w *world) prompts(input any) []ops.Prompt {
	w.t.Helper()
	return sdktest.Must[ops.Prompts](w.Host, "listPrompts", input).Prompts
}

func numbered(count int, ending string) string {
	var text strings.Builder
	for n := 1; n <= count; n++ {
		fmt.Fprint(&text, "line ", n, ending)
	}
	return text.String()
}

func TestPromptsAreListedWithWhatCameOfThem(t *testing.T) {
	w := newWorld(t)
	w.Write("a", "one\ntwo\n")
	first := w.ask("change a")
	w.write("a", "one\n2\n3\n")
	w.bash("echo new > b; echo gone > c; exit 3")
	w.bash("rm c")
	w.ask("only talk")
	listed := w.prompts(nil)
	w.equal("the newest", []any{listed[0].Text, listed[0].Files, listed[0].Commands}, []any{"only talk", 0, 0})
	want := ops.Prompt{
		ID: first, Timestamp: listed[1].Timestamp, Session: "main", Text: "change a",
		Files: 2, Lines: ops.Lines{Added: 3, Removed: 1}, Commands: 2, Failures: 1,
	}
	w.equal("the first", listed[1], want)
	w.equal("a command's prompt", w.commands(nil).Commands[0].Prompt, first)

	undone := func() []bool { p := w.prompts(nil)[1]; return []bool{p.Undone, p.PartlyUndone} }
	part := w.rollBack(ops.Target{Prompt: first[:7], FilePath: "b"})
	w.equal("after a part", undone(), []bool{false, true})
	w.rollBack(ops.Target{ID: part.RollbackID})
	w.equal("after its redo", undone(), []bool{false, false})
	w.rollBack(ops.Target{Prompt: first})
	w.equal("after all", undone(), []bool{true, false})
	w.equal("the rollbacks are no prompt's", w.prompts(nil)[0].Files, 0)
	w.fails("rollbackOperations", `{"prompt":"p_ffffff"}`, "no prompt has the id", "listPrompts")
	w.fails("rollbackOperations", ops.RollbackInput{Target: ops.Target{Prompt: listed[0].ID}}, "nothing to take back")
}

func TestTheLastPromptIsTheNewestWithChangesInEffect(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"a", "b"} {
		w.ask("make " + name)
		w.write(name, name)
	}
	w.ask("look around")
	w.bash("ls")
	other := w.window("other")
	other.ask("another window's work")
	other.write("theirs", "x")
	w.ask("undo that, and note it")
	w.write("note", "mine")
	w.calling("rollbackOperations", `{}`)
	w.equal("the first undone", w.rollBack(ops.Target{Prompt: "last"}).PromptText, "make b")
	w.equal("the second undone", w.rollBack(ops.Target{Prompt: "last"}).PromptText, "make a")
	w.fails("rollbackOperations", `{"prompt":"last"}`, "no recent prompt has changes")
	w.equal("the files", w.sh("ls"), "note\ntheirs\n")

	w.Door = sdk.DoorCommand
	w.Meta = nil
	w.Confirm = func(string) bool { return true }
	for _, want := range []string{"a\nnote\ntheirs\n", "a\nb\nnote\ntheirs\n"} {
		sdktest.Must[ops.Rollback](w.Host, "redoOperations", nil)
		w.equal("after a redo", w.sh("ls"), want)
	}
	w.fails("redoOperations", nil, "nothing to redo")
	w.fails("undoOperations", `{"pick":true}`, "needs a terminal")
	w.Ask = func(list string) string {
		w.contains(list, "another window's work", "make a")
		w.lacks(list, "look around")
		return "3"
	}
	w.equal("the one picked", sdktest.Must[ops.Rollback](w.Host, "undoOperations", `{"pick":true}`).PromptText, "make b")
}

func TestAnOldChangeIsMergedOutUnlessALaterOneTouchesIt(t *testing.T) {
	for name, ending := range map[string]string{"LF": "\n", "CRLF": "\r\n", "Latin-1": " \xe9\n"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			text := numbered(30, ending)
			w.Write("f", text)
			old := w.bash("sed -i.bak 's/line 3\\b/three/' f; rm f.bak")
			w.Write("f", strings.Replace(w.read("f"), "line 20", "the user's", 1))
			w.sh("chmod 755 f")
			done := w.rollBack(ops.Target{ID: old})
			w.equal("the action", w.actions(done), map[string]string{"f": "merge"})
			w.equal("the file", w.tree()["/f"], "-rwxr-xr-x "+strings.Replace(text, "line 20", "the user's", 1))
			w.rollBack(ops.Target{ID: done.RollbackID})
			w.Write("f", strings.Replace(w.read("f"), "three", "3", 1))
			w.blocked(ops.Target{ID: old}, "has changed since")
		})
	}
	w := newWorld(t)
	w.Write("binary", "\x00"+numbered(30, "\n"))
	changed := w.write("binary", "\x00first\n"+numbered(30, "\n"))
	made := w.write("new", numbered(30, "\n"))
	aged()
	w.sh("echo more | tee -a binary new")
	w.blocked(ops.Target{ID: changed}, "has changed since")
	w.blocked(ops.Target{ID: made}, "has changed since")
}

// Each change puts its own mark on some lines. An undo has to remove one change's marks and no others, or change nothing.
func TestUndoingRandomOperationsLosesNoOtherChange(t *testing.T) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w, random := newWorld(t), rand.New(rand.NewPCG(seed, 4))
			w.Write("f", numbered(60, []string{";\n", ";\r\n"}[seed%2]))
			marks := map[string]string{}
			var ids []string
			for n := range 10 {
				lines, mark := strings.SplitAfter(w.read("f"), ";"), fmt.Sprintf("<%d>", n)
				for range 1 + random.IntN(2) {
					at := random.IntN(60)
					lines[at] = strings.TrimSuffix(lines[at], ";") + mark + ";"
				}
				if random.IntN(4) == 0 {
					aged() // What follows an edit at once is taken for a formatter's work, and is undone with it.
					w.Write("f", strings.Join(lines, ""))
					continue
				}
				id := w.write("f", strings.Join(lines, ""))
				ids, marks[id] = append(ids, id), mark
			}
			random.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
			applied := 0
			for _, id := range ids {
				want := w.read("f")
				if _, err := sdktest.Call[ops.Rollback](w.Host, "rollbackOperations", `{"apply":true,"id":"`+id+`"}`); err == nil {
					want, applied = strings.ReplaceAll(want, marks[id], ""), applied+1
				}
				w.equal("the file after "+marks[id], w.read("f"), want)
			}
			if applied == 0 {
				t.Error("every undo was refused")
			}
		})
	}
}

func TestTheNetChangeIsAPatchThatGitApplies(t *testing.T) {
	w := newWorld(t)
	w.sh("printf 'a\\r\\nb' > crlf; printf '\\0old' > binary; echo x > gone; echo s > 'é s.sh'; seq 40 > shared")
	start := w.tree()
	w.ask("work")
	w.bash("printf 'a\\r\\nc' > crlf; printf '\\0new' > binary; rm gone; chmod +x 'é s.sh'; ln -s crlf link; : > empty; echo t > passing")
	second := w.ask("more")
	w.bash("rm passing; echo KEY=" + token + " > secret; sed -i.bak 's/^2$/two/' shared; rm shared.bak")
	w.sh("sed -i.bak 's/^20$/mine/' shared; rm shared.bak")
	w.bash("echo last >> shared")

	shown := sdktest.Must[ops.Changes](w.Host, "showChanges", `{"diffs":true,"prompt":"`+second+`"}`)
	w.equal("the counts", []any{shown.FileCount, shown.Lines}, []any{3, ops.Lines{Added: 3, Removed: 2}})
	w.lacks(shown, "mine")
	w.lacks(shown, token)
	w.lacks(sdktest.Must[ops.Changes](w.Host, "showChanges", `{"since":"`+second+`"}`), "+two")

	w.Door = sdk.DoorCommand
	sdktest.Must[ops.Changes](w.Host, "saveChanges", `{"session":"main","output":`+quote(w.Home+"/all.patch")+`}`)
	w.sh("git apply -R ~/all.patch")
	start["/shared"] = strings.Replace(start["/shared"], "\n20\n", "\nmine\n", 1)
	w.equal("the files without the patch", w.tree(), start)
}

func TestALongNetDiffIsPagedWhole(t *testing.T) {
	w := newWorld(t)
	w.ask("write")
	w.bash("seq 30000 > long; echo end > short")
	var all strings.Builder
	for cursor, more := "", true; more; more = cursor != "" {
		page := sdktest.Must[ops.Changes](w.Host, "showChanges", ops.ChangesInput{Diffs: true, Cursor: cursor})
		for _, file := range page.Files {
			all.WriteString(file.Diff)
		}
		cursor = page.Next
	}
	w.contains(all.String(), "+"+strings.ReplaceAll(strings.TrimSpace(w.read("long")), "\n", "\n+"), "+end")
}

func TestBlameFollowsALineThroughEditsRenamesAndAnUndo(t *testing.T) {
	w := newWorld(t)
	w.Write("old", numbered(9, "\r\n"))
	w.commit()
	w.ask("first")
	w.write("old", strings.Replace(w.read("old"), "line 2", "two\r\nand more", 1))
	w.ask("second")
	w.bash("git mv old f")
	w.write("f", strings.Replace(w.read("f"), "line 8", "eight", 1))
	w.ask("third")
	w.rollBack(ops.Target{ID: w.write("f", "all new\n")})
	w.bash("git stash -q")
	w.bash("git stash pop -q")
	w.Write("f", "the user's\r\n"+strings.Replace(w.read("f"), "and more", "and mine", 1))
	blame := func(input string) (found []string) {
		for _, r := range sdktest.Must[ops.Blame](w.Host, "blameFile", input).Ranges {
			found = append(found, fmt.Sprint(r.From, "-", r.To, " ", r.Text))
		}
		return found
	}
	w.equal("the ranges", blame(`{"filePath":"f"}`), []string{"3-3 first", "10-10 second"})
	w.equal("one line", blame(`{"filePath":"f","line":10}`), []string{"10-10 second"})
	w.fails("blameFile", `{"filePath":"f","line":99}`, "has 11 lines")
	w.fails("blameFile", `{"filePath":"missing"}`, "not a file that exists")
	w.fails("blameFile", `{"filePath":`+quote(w.Home+"/x")+`}`, "outside the project")
}

func TestAModelIsToldOfManyFilesInFewWords(t *testing.T) {
	w := newWorld(t)
	w.ask("make many")
	w.bash("for n in $(seq 40); do seq 50 > file$n; done")
	listed := sdktest.Must[ops.FileChanges](w.Host, "listFileChanges", nil)
	w.equal("how often the command is quoted", strings.Count(fmt.Sprint(listed), "seq 40"), 1)
	preview := w.preview(ops.Target{Prompt: "last"})
	w.equal("a file", []any{preview.Files[0].Removed, preview.Files[0].Diff, preview.Actions["delete"]}, []any{50, "", 40})
	w.contains(sdktest.Must[ops.Rollback](w.Host, "rollbackOperations", `{"prompt":"last","diffs":true}`).Files[0].Diff, "-50")
	w.contains(w.preview(ops.Target{Prompt: "last", FilePath: "file1"}).Files[0].Diff, "-50")
	if done := w.rollBack(ops.Target{Prompt: "last"}); fit.Size(done) > 600 || done.FileCount != 40 {
		t.Errorf("the result is %+v", done)
	}
}

func TestThePageShowsPromptsAndPagesTheirDiffs(t *testing.T) {
	w := newWorld(t)
	w.Door = sdk.DoorDashboard
	w.ask("run <b>it</b>")
	w.bash("test ! -e broken")
	w.live().reply("It passes.")
	many := w.ask("make many")
	made := w.bash("for n in $(seq 100 220); do echo $n > file$n; done; touch broken")
	failed := w.bash("test ! -e broken")
	colours := w.bash(`printf '\033[31mred<i>\033[0m\033[2K\033]8;;http://example.invalid\007'`)
	show := func(pairs ...string) string {
		query := url.Values{"session": {"main"}}
		for pair := range slices.Chunk(pairs, 2) {
			query.Set(pair[0], pair[1])
		}
		page, err := w.Show("history", query)
		w.must(err)
		return page
	}
	w.contains(show(), "run &lt;b&gt;it", "It passes.", "122 files", "Undo this prompt")
	w.contains(show("prompt", many), "20 of 122 files", "files=20")
	w.contains(show("op", made, "files", "120"), "file220", "2 of 122 files")
	w.contains(show("op", failed), "last passed", "broken")
	w.contains(show("op", colours), `<span class="term-fg31">red&lt;i&gt;</span></pre>`)
	w.contains(show("failed", "1"), "entry-"+failed)
	w.lacks(show("failed", "1"), "entry-"+made)
	w.contains(show("day", "2020-01-01"), "Nothing matches")
	w.contains(show("q", "passes"), "Conversations", "It passes.")

	undo := w.rollBack(ops.Target{Prompt: many})
	w.contains(show(), "Undo of the prompt “make many”", ">undone<", "122 file changes")
	w.rollBack(ops.Target{ID: undo.RollbackID})
	w.contains(show(), "Redo of the prompt “make many”", "122 file changes")
}

func TestWhatAPromptDidAndTookBackIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	w.Write("a", numbered(20, "\n"))
	w.commit()
	w.ask("the real work")
	w.write("work", "done")
	w.sh("echo uncommitted >> a")
	stashing := w.ask("look at the clean tree")
	w.bash("git stash -q")
	w.bash("git stash pop -q")
	w.sh("git checkout -q a")
	w.equal("the last prompt with a change", w.preview(ops.Target{Prompt: "last"}).PromptText, "the real work")
	for _, force := range []bool{false, true} {
		w.rollBack(ops.Target{Prompt: stashing, Force: force})
		w.equal("the discarded edit stays discarded", w.read("a"), numbered(20, "\n"))
	}
}

func TestBlameSeesThroughFormattingAndRenames(t *testing.T) {
	w := newWorld(t)
	w.Write("view", numbered(12, "\n"))
	w.ask("write")
	w.write("view", w.read("view")+"by the agent\n")
	w.ask("format")
	w.bash(`sed -i.bak 's/^/  /' view; rm view.bak`)
	w.ask("rename")
	w.bash(`sed '1s/line/first/' view > v; rm view`)
	w.sh("mv v mine")
	var found []string
	for _, r := range sdktest.Must[ops.Blame](w.Host, "blameFile", `{"filePath":"mine"}`).Ranges {
		found = append(found, fmt.Sprint(r.From, "-", r.To, " ", r.Text))
	}
	w.equal("the ranges", found, []string{"1-1 rename", "13-13 write"})
	w.equal("file:line", sdktest.Must[ops.Blame](w.Host, "blameFile", `{"filePath":"mine:13"}`).Ranges[0].Text, "write")
}

func TestWhatALargeRemovalGetsFromAListIsKept(t *testing.T) {
	for _, script := range []string{
		"ls data/* | xargs rm", "rm $(ls data/*)", `find data -type f | while read f; do rm "$f"; done`,
		"git ls-files -oi --exclude-standard | xargs rm -f",
	} {
		w := newWorld(t)
		w.Options = `{"max_ignored_kb":1}`
		w.sh("git init -q; echo data > .gitignore; mkdir data; seq 5000 > data/big")
		before := w.tree()
		w.rollBack(ops.Target{ID: w.bash(script)})
		w.equal("the files after "+script, w.tree(), before)
	}
}

func TestUndoDoesNotPassOverARemoteOrAWorktree(t *testing.T) {
	w := newWorld(t)
	w.Write("a", "a")
	w.commit()
	w.sh("git remote add origin /first")
	w.ask("earlier work")
	w.write("work", "done")
	w.ask("change the remote")
	w.bash("git remote remove origin")
	w.rollBack(ops.Target{Prompt: "last"})
	w.equal("the remote", w.sh("git remote get-url origin"), "/first\n")
	w.ask("add a worktree")
	w.bash("git worktree add -q ../beside -b beside")
	w.rollBack(ops.Target{Prompt: "last"})
	w.equal("what is left", w.sh("test ! -e ../beside && git branch --format='%(refname:short)'; cat work"), "main\ndone")
}

func TestTheTileSaysWhatAPromptDidToGitOrTookBack(t *testing.T) {
	w := newRepository(t)
	w.ask("drop the branch")
	w.bash("git branch -D spike")
	w.ask("make a file")
	w.write("made", "x")
	w.ask("undo that")
	w.rollBack(ops.Target{Prompt: w.prompts(nil)[1].ID})
	tile, err := w.Tile(sdk.TileRequest{Hooked: true})
	w.must(err)
	w.lacks(tile.Rows[0].Detail, "Undo of") // So far, that rollback may have come from a terminal.
	w.calling("rollbackOperations", "{}")
	tile, err = w.Tile(sdk.TileRequest{Hooked: true})
	w.must(err)
	w.contains(tile.Rows[0].Detail, "Undo of the prompt “make a file”")
	w.contains(tile.Rows[2].Detail, "changed git’s state")
	w.equal("the links", []string{tile.Rows[0].Link, tile.Rows[1].Link, tile.Rows[2].Link}, []string{"Open", "Open", "Undo"})
}
