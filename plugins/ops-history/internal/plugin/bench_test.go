package plugin_test

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	ops "plugdeck/plugins/ops-history"
	"plugdeck/sdk"
	"plugdeck/sdk/sdktest"
)

// fillTranscripts writes sessions of a number of turns each. A turn has four
// operations, and about 40 KB when text is 3000, which is near what real ones have.
func fillTranscripts(w *world, sessions, turns, text int) (size int64) {
	random := rand.New(rand.NewPCG(1, 1))
	var words strings.Builder
	for words.Len() < 1<<20 {
		fmt.Fprintf(&words, "\tword%d := call(\"%x\")\n", random.IntN(300), random.IntN(5000))
	}
	some := func(n int) string { return words.String()[random.IntN(1<<19):][:n] }
	for session := range sessions {
		l := w.logIn(fmt.Sprint("/project", session%20), fmt.Sprint("session", session))
		var out strings.Builder
		for turn := range turns {
			pair := func(tool, input, text, detail string) {
				id := fmt.Sprintf("toolu_%016x", random.Uint64())
				out.WriteString(l.callRecord(id, tool, input) + l.resultRecord(id, text, detail))
			}
			file := fmt.Sprintf(`{"file_path":"file%d.go"}`, turn%500)
			read := some(2 * text)
			output := some(text / 2)
			out.WriteString(l.record("assistant", `"message":{"content":[{"type":"thinking","thinking":`+quote(some(2*text))+`}]}`))
			pair("Read", file, read, `{"file":{"content":`+quote(read)+`}}`)
			pair("Edit", file, "updated", `{"oldString":"a","newString":"b",`+original(some(2*text))+`}`)
			pair("Bash", `{"command":"go test ./..."}`, output, `{"stdout":`+quote(output)+`}`)
			pair("Bash", `{"command":"go vet ./..."}`, "Exit code 1\n"+some(text/10), `"Error"`)
		}
		l.prompt(some(100))
		l.raw(out.String())
		size += int64(out.Len())
	}
	return size
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// peakHeap returns the most that the heap held while do ran, in MB.
func peakHeap(do func()) float64 {
	runtime.GC()
	runtime.GC() // the second empties the pools
	done := make(chan struct{})
	go func() { defer close(done); do() }()
	var peak uint64
	for stats := new(runtime.MemStats); ; {
		runtime.ReadMemStats(stats)
		peak = max(peak, stats.HeapInuse)
		select {
		case <-done:
			return float64(peak) / 1e6
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// BenchmarkIndex is the first answer over all projects, and then a repeat of it.
func BenchmarkIndex(b *testing.B) {
	for _, megabytes := range []int{300, 1000, 3000} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			w := newWorld(b)
			w.Door = sdk.DoorCommand
			b.SetBytes(fillTranscripts(w, megabytes, 26, 3000))
			syscall.Sync() // or writing the transcripts out would count as indexing
			var heap float64
			var fresh *world
			busy := cpuTime()
			for b.Loop() {
				fresh = w.window("bench")
				fresh.DataDir = b.TempDir()
				heap = max(heap, peakHeap(func() { fresh.commands(`{"scope":"all","limit":1}`) }))
			}
			b.ReportMetric((cpuTime()-busy).Seconds()/float64(b.N), "cpu-s/op")
			began := time.Now()
			fresh.commands(`{"scope":"all","limit":20}`)
			b.ReportMetric(time.Since(began).Seconds()*1000, "ms/repeat")
			b.ReportMetric(heap, "MB-heap")
		})
	}
}

// BenchmarkLongLine is a transcript with one line of 200 MB.
func BenchmarkLongLine(b *testing.B) {
	w := newWorld(b)
	w.log("s").bash("huge", strings.Repeat("a line of output\n", 200<<20/36))
	var heap float64
	for b.Loop() {
		fresh := w.window("bench")
		fresh.DataDir = b.TempDir()
		heap = max(heap, peakHeap(func() { fresh.commands(nil) }))
	}
	b.ReportMetric(heap, "MB-heap")
}

// BenchmarkPage is the History page over 100,000 operations.
func BenchmarkPage(b *testing.B) {
	for _, sessions := range []int{250, 1} {
		w := newWorld(b)
		w.Door = sdk.DoorDashboard
		fillTranscripts(w, sessions, 25_000/sessions, 100)
		w.maintain()
		for name, query := range map[string]url.Values{"timeline": {"tab": {"all"}}, "search": {"tab": {"all"}, "q": {"file7.go"}}} {
			b.Run(fmt.Sprint(sessions, "sessions/", name), func(b *testing.B) {
				for b.Loop() {
					page, err := w.Show("history", query)
					w.must(err)
					w.contains(page, "entry-toolu")
				}
			})
		}
	}
}

// BenchmarkRollback takes back the removal of 1,000 files.
func BenchmarkRollback(b *testing.B) {
	w := newWorld(b)
	for n := range 1000 {
		w.Write(fmt.Sprintf("dir/%d/%d", n/20, n), strings.Repeat(fmt.Sprintln("line", n), 100))
	}
	for b.Loop() {
		b.StopTimer()
		id := w.bash("rm -r dir")
		b.StartTimer()
		sdktest.Must[ops.Rollback](w.Host, "rollbackOperations", ops.RollbackInput{Target: ops.Target{ID: id}, Apply: true})
	}
	_, err := os.Stat(w.path("dir/49/999"))
	w.must(err)
}

// BenchmarkHooks is the work of both hooks around a command that changes one file, in a plugin that stays running.
func BenchmarkHooks(b *testing.B) {
	for _, files := range []int{1000, 10_000, 100_000} {
		b.Run(fmt.Sprint(files, "files"), func(b *testing.B) {
			w := newWorld(b)
			for n := range files {
				w.Write(fmt.Sprintf("pkg%d/file%d.go", n/20, n), fmt.Sprint("package p", n))
			}
			w.sh("git init -q")
			w.hook(sdk.Event{Name: "SessionStart", SessionID: w.session})
			w.must(w.RunJobs())
			for range 3 {
				aged()
				w.bash("true")
			}
			for n := 0; b.Loop(); n++ {
				event := w.beginBash("echo changed > pkg0/file0.go")
				w.Write("pkg0/file0.go", fmt.Sprint(n))
				w.end(event)
			}
		})
	}
}

// BenchmarkLargeRemoval is the first snapshot of many files, the hook after their removal, and the preview of its undo.
func BenchmarkLargeRemoval(b *testing.B) {
	const files = 115_000
	for b.Loop() {
		w := newWorld(b)
		for n := range files {
			w.Write(fmt.Sprintf("src/pkg%d/file%d.go", n/20, n), strings.Repeat(fmt.Sprintln("package p", n), 50))
		}
		timed := func(what string, do func()) {
			began := time.Now()
			b.ReportMetric(peakHeap(do), "MB/"+what)
			b.ReportMetric(time.Since(began).Seconds(), "s/"+what)
		}
		w.hook(sdk.Event{Name: "SessionStart", SessionID: w.session})
		timed("snapshot", func() { w.must(w.RunJobs()) })
		event := w.beginBash("rm -r src")
		w.sh("rm -r src")
		timed("capture", func() { w.end(event) })
		timed("preview", func() { w.equal("the files", w.preview(ops.Target{ID: event.ToolUseID}).FileCount, files) })
	}
}
