package plugin_test

import (
	"os"
	"strings"
	"testing"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/plugins/ops-history/internal/transcript"
	"plugdeck/sdk"
	"plugdeck/sdk/sdktest"
)

// recall returns the sessions that a search of conversations finds.
func (w *world) recall(input string) (sessions []string) {
	w.t.Helper()
	for _, hit := range sdktest.Must[ops.Recall](w.Host, "searchConversations", input).Results {
		sessions = append(sessions, hit.Session)
	}
	return sessions
}

func (l *log) exchange(prompt, reply string) {
	l.prompt(prompt)
	l.reply(reply)
}

func TestADecisionIsRecalledAfterItsTranscriptIsGone(t *testing.T) {
	w := newWorld(t)
	l := w.log("decided")
	l.exchange("tidy the readme", "Done.")
	l.prompt("Postgres or SQLite for the queue?")
	w.equal("before the reply", w.recall(`{"query":"writer"}`), []string(nil))
	l.reply("We take SQLite, since one writer is enough. Its key is " + token)
	l.exchange("thanks", "Gladly.")
	w.log("other").exchange("the queue page is slow", "I added an index to jobQueueTable.")
	w.logIn("/elsewhere", "foreign").exchange("queue on SQLite?", "One writer.")

	w.equal("the best first", w.recall(`{"query":"what did we decide about SQLite for the queue's writers"}`), []string{"decided", "other"})
	for query, want := range map[string]int{"musings": 0, token: 0, "table": 1, `\"one writer\"`: 1, "queue NOT postgres": 1, "postg*": 1} {
		w.equal("the hits for "+query, len(w.recall(`{"query":"`+query+`"}`)), want)
	}
	w.fails("searchConversations", `{"query":"?!"}`, "no word")
	w.must(os.RemoveAll(transcript.Root()))
	hit := sdktest.Must[ops.Recall](w.Host, "searchConversations", `{"query":"postgres"}`).Results[0]
	w.contains(hit.Snippet, "Postgres or SQLite", "one writer is enough")
	read := sdktest.Must[ops.Conversation](w.Host, "showConversation", ops.ConversationInput{Prompt: hit.Prompt})
	w.contains(read.Exchanges[0].Reply, "We take SQLite")
	w.lacks([]any{hit, read}, token)
	rest := sdktest.Must[ops.Conversation](w.Host, "showConversation", ops.ConversationInput{Prompt: hit.Prompt, Cursor: read.Next})
	w.equal("what follows", []any{len(read.Exchanges), rest.Exchanges[0].Reply, rest.Next}, []any{1, "Gladly.", ""})
}

func TestADateInTheQuestionPicksTheSession(t *testing.T) {
	w := newWorld(t)
	for session, day := range map[string]string{"spring": "2026-04-10", "summer": "2026-07-20", "autumn": "2026-10-05"} {
		l := w.log(session)
		l.extra = `"timestamp":"` + day + `T12:00:00Z",`
		l.exchange("the deploy failed in "+session, "It is mended.")
	}
	w.equal("by a month", w.recall(`{"query":"why did the deploy fail in April 2026","limit":1}`), []string{"spring"})
	w.equal("by a day nearby", w.recall(`{"query":"the deploy of 18 July, 2026","limit":1}`), []string{"summer"})
	w.equal("by a date alone", w.recall(`{"query":"2026-07-20"}`), []string{"summer"})
	w.equal("within a period", w.recall(`{"query":"deploy","since":"2026-05-01","until":"2026-07-20"}`), []string{"summer"})
}

func TestASearchNeverFindsItsOwnCall(t *testing.T) {
	w := newWorld(t)
	w.ask("where did zebras come up?")
	w.calling("searchOperations", `{"query":"zebras"}`)
	w.equal("conversations", w.recall(`{"query":"zebras"}`), []string(nil))
	w.equal("operations", sdktest.Must[ops.SearchResult](w.Host, "searchOperations", `{"query":"zebras"}`).TotalCount, 0)
	w.write("zoo.go", "func FeedGiraffe() {}\n")
	w.equal("what an edit wrote", sdktest.Must[ops.SearchResult](w.Host, "searchOperations", `{"query":"FeedGiraffe"}`).TotalCount, 1)

	w.Door, w.Meta = sdk.DoorCommand, nil
	w.equal("for a person", w.recall(`{"query":"zebras"}`), []string{"main"})
	l := w.live()
	l.raw(l.callRecord(w.id(), "Bash", `{"command":"plugdeck ops-history recall zebras"}`))
	w.equal("for the agent's command", w.recall(`{"query":"zebras"}`), []string(nil))
}

func TestAPurgedConversationIsGoneFromItsForksToo(t *testing.T) {
	w := newWorld(t)
	w.Door, w.Confirm = sdk.DoorCommand, func(string) bool { return true }
	original := w.log("original")
	original.exchange("the plan for xylophones", "We buy quokkas.")
	text, err := os.ReadFile(original.path)
	w.must(err)
	fork := func(name string) {
		l := w.log(name)
		l.raw(strings.ReplaceAll(string(text), `"original"`, quote(name)))
		l.exchange("and now?", "Nothing more.")
	}
	fork("fork")
	w.equal("a fork's copy counts once", len(w.recall(`{"query":"quokkas"}`)), 1)
	w.equal("the prompts", len(w.prompts(nil)), 2)
	sdktest.Must[ops.Purged](w.Host, "purgeHistory", `{"session":"original"}`)
	fork("later")
	w.equal("what is found", w.recall(`{"query":"quokkas xylophones"}`), []string(nil))
	w.equal("what stays", len(w.recall(`{"query":"nothing"}`)), 2)
	w.lacks(w.sh("cat '"+w.DataDir+"'/history.db*"), "quokka")
}

func TestALongConversationIsPagedWhole(t *testing.T) {
	w := newWorld(t)
	l, long := w.log("long"), strings.Repeat("word ", 12_000)+"end"
	for _, reply := range []string{"short", long, "shorter", long} {
		l.exchange("go on", reply)
	}
	var replies strings.Builder
	for cursor, more := "", true; more; more = cursor != "" {
		page := sdktest.Must[ops.Conversation](w.Host, "showConversation", ops.ConversationInput{Session: "long", Cursor: cursor})
		for _, e := range page.Exchanges {
			replies.WriteString(e.Reply)
		}
		cursor = page.Next
	}
	w.equal("the replies", replies.String(), "short"+long+"shorter"+long)
}
