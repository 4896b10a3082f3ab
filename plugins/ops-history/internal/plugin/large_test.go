package plugin_test

import (
	"strings"
	"testing"

	ops "plugdeck/plugins/ops-history"
)

func TestAMovedFileThatWasAlsoChangedUnreadIsNotPassedOffAsRestored(t *testing.T) {
	overwrite := func(name string) string { return hidden("printf y | dd of=" + name + " conv=notrunc") }
	for _, scripts := range [][]string{
		{"mv app/video.bin app/all.bin", "echo junk >> app/all.bin"},
		{"mv app/video.bin app/all.bin", hidden("echo junk > app/all.bin")},
		{"mv app/video.bin app/all.bin", overwrite("app/all.bin")},
		{"echo junk >> app/video.bin", "mv app/video.bin app/all.bin"},
		{"mv app web", overwrite("web/video.bin")},
		{"mv app web && " + overwrite("web/video.bin")},
		{"mv app web && " + hidden("seq 900 > web/dev.db")},
		{"mv app/video.bin app/all.bin", overwrite("app/all.bin"), "mv app/all.bin app/video.bin"},
	} {
		t.Run(strings.Join(scripts, "; "), func(t *testing.T) {
			w := newApp(t)
			w.ask("tidy up")
			for _, script := range scripts {
				aged()
				w.bash(script)
			}
			w.blocked(ops.Target{Prompt: "last"}, "its earlier content was not captured")
		})
	}
}

func TestForceMovesAChangedFileBackAsItIs(t *testing.T) {
	w := newApp(t)
	w.Confirm = func(string) bool { return true }
	first := w.bash("mv app/video.bin app/all.bin")
	w.bash("echo junk >> app/all.bin")
	w.rollBack(ops.Target{Since: first, Force: true})
	w.equal("the end of the file", w.sh("test ! -e app/all.bin && tail -c 6 app/video.bin"), "xjunk\n")
}

func TestALargeFileThatReplacedAnotherGoesBack(t *testing.T) {
	for _, second := range []string{"rm app/other.bin", "echo short > app/other.bin"} {
		t.Run(second, func(t *testing.T) {
			w := newApp(t)
			w.Write("app/other.bin", strings.Repeat("o", 3<<20))
			before := w.tree()
			first := w.bash("mv app/video.bin app/other.bin")
			w.bash(second)
			w.rollBack(ops.Target{Since: first})
			w.equal("after both at once", w.tree(), before)

			w = newApp(t)
			w.Write("app/other.bin", strings.Repeat("o", 3<<20))
			before = w.tree()
			w.bash("mv app/video.bin app/other.bin")
			w.bash(second)
			aged()
			w.must(w.undo())
			w.must(w.undo())
			w.equal("after one and then the other", w.tree(), before)
		})
	}
}

func TestAMoveIntoAPlaceThatIsNotCapturedIsARemoval(t *testing.T) {
	for _, scripts := range [][]string{
		{"mv app/video.bin app/node_modules/", "rm -r app/node_modules"},
		{"mkdir node_modules; mv app/video.bin node_modules/", "rm -r node_modules"},
		{"mv app/video.bin app/v && mv app/v app/node_modules/v", "rm -r app/node_modules"},
		{"mkdir -p node_modules/site; mv app node_modules/site/", "rm -rf node_modules"},
		{`mv app/video.bin "$(mktemp -d)"`},
	} {
		t.Run(strings.Join(scripts, "; "), func(t *testing.T) {
			w := newApp(t)
			w.Options = `{"max_file_mb":1,"max_store_mb":2,"generated":["*.bak"]}`
			w.contains(w.asked(scripts[0]), "app/video.bin")
			w.equal("the question before a move that stays in sight", w.asked("mv app/video.bin app/src"), "")
			if len(scripts) == 1 {
				return
			}

			w = newApp(t)
			before := w.sh("cksum app/video.bin")
			first := w.bash(scripts[0])
			w.bash(scripts[1])
			w.rollBack(ops.Target{Since: first})
			w.equal("the file", w.sh("cksum app/video.bin"), before)
		})
	}
}

func TestALargeFileThatOneCommandMovesAndThenChangesComesBack(t *testing.T) {
	for _, script := range []string{
		"mv app/video.bin app/v.bin && sed -i.old s/x/y/ app/v.bin",
		"mv app web && rm web/*.bin",
		"mv app web && find web -name '*.bin' -delete",
		"git mv app web && rm web/video.bin",
	} {
		t.Run(script, func(t *testing.T) {
			w := newApp(t)
			before := w.tree()
			w.rollBack(ops.Target{ID: w.bash(script)})
			w.equal("the project", w.tree(), before)
		})
	}
}

func TestWhatIsParkedOutOfSightAndMovedBackIsUndone(t *testing.T) {
	w := newApp(t)
	before := w.tree()
	first := w.bash("mv app/video.bin app/main.js app/node_modules/")
	aged()
	second := w.bash("mkdir media; mv app/node_modules/video.bin app/node_modules/main.js media/")
	w.blocked(ops.Target{ID: second}, "moved here from a place that is not captured")
	w.blocked(ops.Target{Since: first, FilePath: "media"}, "moved here from a place that is not captured")
	w.rollBack(ops.Target{Since: first})
	w.equal("the project", w.tree(), before)
}

func TestALargeFileThatWasMovedOverAnotherIsNotPassedOffAsRestored(t *testing.T) {
	w := newWorld(t)
	w.Options, w.Confirm = `{"max_file_mb":1}`, func(string) bool { return true }
	w.sh("head -c 2000000 /dev/zero > new; head -c 3000000 /dev/zero > current")
	id := w.bash(hidden("mv new current"))
	w.blocked(ops.Target{ID: id}, "moved over", "current")
	w.rollBack(ops.Target{ID: id, Force: true})
	w.equal("the files", w.sh("wc -c *"), "2000000 new\n")
}

func TestALargeFileThatACommandMadeGoesAgainAfterARedo(t *testing.T) {
	w := newWorld(t)
	w.Options = `{"max_file_mb":1}`
	w.Write("notes", "work")
	id := w.bash(hidden("rm notes; head -c 2000000 /dev/zero > large"))
	w.rollBack(ops.Target{ID: w.rollBack(ops.Target{ID: id}).RollbackID})
	w.rollBack(ops.Target{ID: id})
	w.equal("the files", w.sh("ls"), "notes\n")
}
