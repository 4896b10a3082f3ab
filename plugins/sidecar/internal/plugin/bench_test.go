package plugin_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"plugdeck/plugins/sidecar"
	"plugdeck/sdk/sdktest"
)

// BenchmarkScan scans 10,000 files of 4 KB whose instructions name 100 things
// that exist, and a file and a function that have gone, so that every file is
// read and history is asked. It reports the time against one git grep.
func BenchmarkScan(b *testing.B) {
	p := newBench(b)
	guide := "Start at `pkg0/file0.go`, and call `HandleRequest500()`.\n"
	for i := range 10_000 {
		name := fmt.Sprintf("pkg%d/file%d.go", i%500, i)
		p.put(name, fmt.Sprintf("package pkg\n\nfunc HandleRequest%d() {\n%s}\n", i, strings.Repeat("\tresult, err = service.Process(ctx, request.Items[index], options)\n", 60)))
		if i%200 == 199 {
			guide += fmt.Sprintf("- `%s` has `HandleRequest%d()`.\n", name, i)
		}
	}
	p.put("CLAUDE.md", guide)
	p.Commit("start")
	p.Git("rm", "-q", "pkg0/file0.go", "pkg0/file500.go")
	p.Commit("trim")
	p.Git("repack", "-adq")
	var grep time.Duration
	for b.Loop() {
		equal(b, "findings", p.scan().Total, 2)
		b.StopTimer()
		began := time.Now()
		if err := exec.Command("git", "-C", p.Root, "grep", "-c", "HandleRequest7").Run(); err != nil {
			b.Fatal(err)
		}
		grep += time.Since(began)
		b.StartTimer()
	}
	b.ReportMetric(float64(b.Elapsed())/float64(grep), "x-git-grep")
}

// BenchmarkPrompt is the plugin's part of the prompt hook, with 100 tasks.
func BenchmarkPrompt(b *testing.B) {
	p := newBench(b, "CLAUDE.md", "Notes.\n")
	p.scan()
	for range 100 {
		sdktest.Must[sidecar.TaskResult](p.Host, "sidecar_task_create", sidecar.TaskCreateInput{Title: "Mend the guide"})
	}
	for b.Loop() {
		wantText(b, p.prompt(), "T-003")
	}
}

// BenchmarkAfterCommand is the plugin's part of the hook after a command that broke nothing,
// with 500 references in 50 folders to watch.
func BenchmarkAfterCommand(b *testing.B) {
	p, guide := newBench(b), ""
	for i := range 500 {
		p.put(fmt.Sprintf("src/pkg%d/file%d.go", i%50, i), "package src\n")
		guide += fmt.Sprintf("- `src/pkg%d/file%d.go`\n", i%50, i)
	}
	p.put("CLAUDE.md", guide)
	p.scan()
	p.age()
	for b.Loop() {
		equal(b, "told", p.afterCommand(), "")
	}
}
