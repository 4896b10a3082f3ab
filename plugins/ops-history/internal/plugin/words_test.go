package plugin_test

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/text/unicode/norm"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/sdk/sdktest"
)

// wantFound checks that a query finds just these commands, in any order.
func (w *world) wantFound(query string, want ...string) {
	w.t.Helper()
	var got []string
	for _, match := range sdktest.Must[ops.SearchResult](w.Host, "searchOperations", `{"query":`+quote(query)+`}`).Operations {
		got = append(got, match.Subject)
	}
	slices.Sort(got)
	w.equal("what "+query+" finds", got, want)
}

// queued writes what the client records when it hands a message to a turn that is under way.
func (l *log) queued(members string) {
	l.raw(l.record("attachment", `"attachment":{"type":"queued_command",`+members+`}`))
}

func TestSearchFindsWordsInAnyScriptAndForm(t *testing.T) {
	w := newWorld(t)
	l := w.log("main")
	l.prompt("请把购物车页面的折扣计算改正确")
	l.bash("one", "")
	l.prompt(norm.NFD.String("データベースのバックアップを取って"))
	l.bash("two", "")
	l.prompt("run the migrations")
	decomposed := norm.NFD.String("cat 휴가신청.md")
	l.bash(decomposed, "")
	l.prompt("next")
	l.bash("pytest test_user_login.py", "")

	w.wantFound("折扣", "one")
	w.wantFound("购物车 计算", "one")
	w.wantFound("扣折")
	w.wantFound("バックアップ", "two")
	w.wantFound("ハックアッフ")
	w.wantFound("신청", decomposed)
	w.wantFound("migrated", decomposed)
	for _, query := range []string{"login", "user_login", "test_user_log", "login.py"} {
		w.wantFound(query, "pytest test_user_login.py")
	}
}

func TestAPromptTypedMidTurnJoinsThatTurnsPrompt(t *testing.T) {
	w := newWorld(t)
	l := w.log("main")
	l.prompt("tidy the build")
	l.bash("one", "")
	l.queued(`"commandMode":"prompt","prompt":"drop the heron fixtures"`)
	l.bash("two", "")
	l.queued(`"prompt":[{"type":"text","text":"and the egret ones"}]`)
	l.queued(`"commandMode":"task-notification","prompt":"a stork has landed"`)
	l.queued(`"commandMode":"prompt","origin":{"kind":"channel"},"prompt":"a crane has landed"`)
	l.bash("three", "")
	l.prompt("something else")
	l.bash("four", "")

	w.wantFound("tidy", "one", "three", "two")
	w.wantFound("heron", "three", "two")
	w.wantFound("egret", "three")
	w.wantFound("stork crane")
}

func TestAHistoryOfFormat1LearnsWhatItsTranscriptsStillHold(t *testing.T) {
	w := newWorld(t)
	w.Options = `{"all_projects":true}`
	packed, err := os.Open("testdata/format1/history.db.gz")
	w.must(err)
	defer packed.Close()
	reader, err := gzip.NewReader(packed)
	w.must(err)
	content, err := io.ReadAll(reader)
	w.must(err)
	w.must(os.MkdirAll(w.DataDir, 0o700))
	w.must(os.WriteFile(filepath.Join(w.DataDir, "history.db"), content, 0o600))

	// The fixture is told that it has read all of this transcript, and it has a prompt whose transcript is gone.
	*w.count = 100 // past the ids of the fixture's operations
	l := w.log("later")
	l.queued(`"commandMode":"prompt","prompt":"drop the heron fixtures"`)
	l.bash("rm -r old", "")
	info, err := os.Stat(l.path)
	w.must(err)
	w.sql("history.db", `UPDATE sources SET folder = ?, path = ?, size = ?, modified = ?`,
		filepath.Dir(l.path), l.path, info.Size(), info.ModTime().UnixNano())
	w.sql("history.db", `UPDATE prompts SET text = '请把折扣计算改正确'; UPDATE operations SET searchable = 1`)

	for query, want := range map[string]string{"heron": "rm -r old", "折扣": "make", "missing target": "make"} {
		found := sdktest.Must[ops.SearchResult](w.Host, "searchOperations", `{"scope":"all","query":`+quote(query)+`}`).Operations
		if !slices.ContainsFunc(found, func(match ops.Match) bool { return match.Subject == want }) {
			t.Errorf("%s finds %v, and not %s", query, found, want)
		}
	}
}
