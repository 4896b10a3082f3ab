package plugin_test

import (
	"testing"

	ops "plugdeck/plugins/ops-history"
)

// Any hook may change a tool's input. The hook before the tool and the transcript still have what the model asked for.
func TestWhatAnotherHookMadeOfACallIsWhatCounts(t *testing.T) {
	w := newWorld(t)
	w.Write("kept", "precious\r\n")
	w.Write("other", "other\n")
	before := w.tree()
	w.ask("look around")

	command := w.beginBash("ls")
	asked := string(command.ToolInput)
	w.sh("rm other")
	command.ToolInput = []byte(`{"command":"ls; rm other"}`)
	command.ToolResponse = []byte(`{"stdout":""}`)
	l := w.live()
	l.raw(l.callRecord(w.end(command), "Bash", asked) + l.resultRecord(command.ToolUseID, "", string(command.ToolResponse)))

	asked = `{"file_path":` + quote(w.path("asked")) + `,"content":"new\n"}`
	edit := w.begin("Write", asked)
	w.Write("kept", "new\n")
	edit.ToolInput = []byte(`{"file_path":` + quote(w.path("kept")) + `,"content":"new\n"}`)
	edit.ToolResponse = []byte(`{"type":"update","content":"new\n","originalFile":"precious\n"}`)
	l = w.live()
	l.raw(l.callRecord(w.end(edit), "Write", asked) + l.resultRecord(edit.ToolUseID, "updated", string(edit.ToolResponse)))

	w.equal("the commands", w.commandTexts(nil), []string{"ls; rm other"})
	w.rollBack(ops.Target{Prompt: "last"})
	w.equal("the files", w.tree(), before)
}

func TestUndoSaysWhenItPassesOverAPromptThatActed(t *testing.T) {
	w := newWorld(t)
	w.ask("write the feature")
	w.write("feature", "work\n")
	w.ask("show it")
	w.bash("cat feature")
	w.lacks(w.preview(ops.Target{Prompt: "last"}).Notes, "not the last prompt")
	w.ask("push it")
	w.bash("git push || true")
	w.contains(w.preview(ops.Target{Prompt: "last"}).Notes, "not the last prompt", "push it")
}
