package checks_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/rogpeppe/go-internal/txtar"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/checks"
	"plugdeck/plugins/sidecar/internal/drift"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/repo"
	"plugdeck/plugins/sidecar/internal/sample"
)

func load(t testing.TB, p sample.Project) *checks.Project {
	t.Helper()
	tree, err := repo.Open(t.Context(), p.Root)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(tree.Close)
	return checks.Load(tree, instructions.Layout{ClaudeDir: ".claude"})
}

func check(t testing.TB, p sample.Project, now time.Time) []sidecar.Finding {
	t.Helper()
	return checkAll(t, p, now).Findings.Sorted()
}

func checkAll(t testing.TB, p sample.Project, now time.Time) *drift.Result {
	t.Helper()
	project := load(t, p)
	result, err := project.Check(t.Context(), now)
	if err != nil {
		t.Fatal(err)
	}
	if err := project.Tree.Git.Err(); err != nil && os.Getenv("PATH") != "" {
		t.Errorf("a sound repository gives the failure %v", err)
	}
	return result
}

var commitID = regexp.MustCompile(`[0-9a-f]{8} \([\d-]+, "(.*)"\)`)

// summary has a line for each finding: check, place, reference, replacement and the commit that it names.
func summary(findings []sidecar.Finding) (lines []string) {
	for _, f := range findings {
		line := fmt.Sprintf("%s %s:%d %s", f.Check, f.File, f.Line, f.Reference)
		if f.Replacement != "" {
			line += " => " + f.Replacement
		}
		if commit := commitID.FindStringSubmatch(f.Evidence); commit != nil {
			line += " @" + commit[1]
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return lines
}

var update = flag.Bool("update", false, "write what the checks find into the scenarios")

// TestScenarios plays each file in testdata. A section is a file to write, unless its name is a step:
//
//	! commit SUBJECT    ! rm PATH    ! mv FROM TO    ! link NAME TARGET    ! git ARGS
//	! later             moves the clock on by two months
//	! want              lists every finding as summary does, and every suspect likewise after a question mark
//
// Each scenario is played again with its documents and manifests saved as on Windows,
// and with its documents' lines ended by carriage returns alone.
func TestScenarios(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txtar")
	for _, file := range files {
		archive, err := txtar.ParseFile(file)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(filepath.Base(file), func(t *testing.T) { play(t, archive, "\n") })
		if *update {
			sample.Project{T: t, Root: "."}.Write(file, string(txtar.Format(archive)))
			continue
		}
		t.Run(filepath.Base(file)+"/windows", func(t *testing.T) { play(t, archive, "\r\n") })
		t.Run(filepath.Base(file)+"/cr", func(t *testing.T) { play(t, archive, "\r") })
	}
}

func play(t *testing.T, archive *txtar.Archive, lineEnd string) {
	p, now := sample.New(t), time.Now()
	for i, section := range archive.Files {
		content := string(section.Data)
		switch step := strings.Fields(section.Name); {
		case step[0] != "!":
			if lineEnd == "\r\n" || lineEnd == "\r" && repo.IsProse(section.Name) {
				content = "\ufeff" + strings.ReplaceAll(content, "\n", lineEnd)
			}
			p.Write(section.Name, content)
		case step[1] == "commit":
			p.Commit(strings.Join(step[2:], " "))
		case step[1] == "rm":
			p.Remove(step[2])
		case step[1] == "mv":
			p.Move(step[2], step[3])
		case step[1] == "link":
			p.Link(step[2], step[3])
		case step[1] == "git":
			p.Git(step[2:]...)
		case step[1] == "later":
			now = now.AddDate(0, 2, 0)
		default:
			want := strings.FieldsFunc(content, func(r rune) bool { return r == '\n' })
			slices.Sort(want)
			result := checkAll(t, p, now)
			got := summary(result.Findings.Sorted())
			for _, line := range summary(slices.DeleteFunc(result.Suspects.Sorted(), func(f sidecar.Finding) bool { return result.Findings.Has(f.ID) })) {
				got = append(got, "? "+line)
			}
			if *update {
				archive.Files[i].Data = []byte(strings.Join(append(got, ""), "\n"))
			} else if diff := cmp.Diff(want, slices.Sorted(slices.Values(got)), cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("(-want +got)\n%s", diff)
			}
		}
	}
}

func renamed(t *testing.T) sample.Project {
	p := sample.New(t)
	p.Write("CLAUDE.md", "Routes are in `src/routes.go`, and `make vet` checks them.\nIt calls `loadRoutes()`.\n",
		"src/routes.go", "package src\n\nfunc loadRoutes() {}\n", "src/other.go", "package src\n", "Makefile", "all:\nvet:\n")
	p.Commit("start")
	p.Remove("src/routes.go")
	p.Write("Makefile", "all:\n")
	p.Commit("trim")
	return p
}

func TestWithoutHistory(t *testing.T) {
	p := renamed(t)
	want := []string{"target CLAUDE.md:1 make vet"} // The path is only a suspect.
	clone := sample.Project{T: t, Root: t.TempDir()}
	clone.Git("clone", "-q", "--depth", "1", "file://"+p.Root, ".")
	if got := summary(check(t, clone, time.Now())); !slices.Equal(got, want) {
		t.Errorf("a shallow clone gives %q", got)
	}
	t.Setenv("PATH", "")
	if got := summary(check(t, p, time.Now())); !slices.Equal(got, want) {
		t.Errorf("a machine without git gives %q", got)
	}
}

func TestPartialCloneFetchesNothing(t *testing.T) {
	p := renamed(t)
	p.Git("config", "uploadpack.allowFilter", "true")
	clone := sample.Project{T: t, Root: t.TempDir()}
	clone.Git("clone", "-q", "--filter=blob:none", "file://"+p.Root, ".")
	before := clone.Git("count-objects", "-v")
	if got := summary(check(t, clone, time.Now())); !slices.Contains(got, "path CLAUDE.md:1 src/routes.go @trim") {
		t.Errorf("got %q", got)
	}
	if after := clone.Git("count-objects", "-v"); after != before {
		t.Errorf("the scan fetched objects:\n%s\n%s", before, after)
	}
}

func TestIDsOutliveWordingAndPlace(t *testing.T) {
	p := renamed(t)
	before := check(t, p, time.Now())
	p.Write("CLAUDE.md", "# Guide\n\nCall `loadRoutes()`. Run `make vet`.\n\nLook in `src/routes.go` for them.\n")
	after := check(t, p, time.Now())
	for _, f := range before {
		if !slices.ContainsFunc(after, func(g sidecar.Finding) bool { return g.ID == f.ID && g.Reference == f.Reference }) {
			t.Errorf("%s lost its id", f.Reference)
		}
	}
	if len(before) != 3 || len(after) != 3 {
		t.Errorf("got %q, then %q", summary(before), summary(after))
	}
}

func TestNothingOutsideIsRead(t *testing.T) {
	p := sample.New(t)
	outside := sample.Project{T: t, Root: t.TempDir()}
	outside.Write("notes.md", "See `src/missing.go`.\n", "rules/a.md", "See `src/missing.go`.\n")
	p.Write("AGENTS.md", "@linked.md\n", "src/a.go", "package a\n", ".env", "A=1\n")
	p.Link("linked.md", outside.Path("notes.md"))
	p.Link(".claude/rules", outside.Path("rules"))
	p.Link("src/CLAUDE.md", "../.env")
	p.Link("src/AGENTS.md", "a.go")
	if files := load(t, p).Files; len(files) != 1 || files[0].Path != "AGENTS.md" {
		t.Errorf("read %d files", len(files))
	}
	if got := summary(check(t, p, time.Now())); !slices.Equal(got, []string{"import AGENTS.md:1 @linked.md"}) {
		t.Errorf("got %q", got)
	}
}

func TestCosts(t *testing.T) {
	p := sample.New(t)
	p.Write("CLAUDE.md", "<!-- free -->\n@docs/a.md\n", "docs/a.md", strings.Repeat("abc\n", 201), "AGENTS.md", "hidden\n", "docs/CLAUDE.md", "four",
		".claude/rules/go.md", "---\npaths: docs/*.md\n---\nfour", ".claude/skills/s/SKILL.md", "---\ndescription: 12345678\n---\nfour",
		".claude/rules/big.md", strings.Repeat("x", repo.MaxRead+1), ".claude/rules/wide.md", "\xff\xfea\x00")
	var got []string
	for _, c := range instructions.Costs(load(t, p).Files) {
		got = append(got, fmt.Sprintf("%s %s %d %d %d", c.File, c.Loads, c.Lines, c.Tokens, c.StartTokens))
	}
	want := []string{"CLAUDE.md always 1 3 3", "AGENTS.md never 1 2 0", ".claude/rules/big.md never 0 0 0", ".claude/rules/go.md on demand 1 1 0",
		".claude/rules/wide.md always 1 1 1", ".claude/skills/s/SKILL.md on demand 1 1 2", "docs/CLAUDE.md on demand 1 1 0", "docs/a.md always 201 201 201"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	want = []string{"hidden CLAUDE.md:1 AGENTS.md", "size docs/a.md:1 docs/a.md", "unreadable .claude/rules/big.md:1 .claude/rules/big.md", "unreadable .claude/rules/wide.md:1 .claude/rules/wide.md"}
	if diff := cmp.Diff(want, summary(check(t, p, time.Now()))); diff != "" {
		t.Error(diff)
	}
}

// FuzzCheck holds that any text can be checked, and that every edit replaces the reference and nothing else.
func FuzzCheck(f *testing.F) {
	files, _ := filepath.Glob("testdata/*.txtar")
	for _, file := range files {
		archive, err := txtar.ParseFile(file)
		if err != nil {
			f.Fatal(err)
		}
		for _, section := range archive.Files {
			for paragraph := range strings.SplitSeq(string(section.Data), "\n\n") {
				if repo.IsProse(section.Name) && len(paragraph) < 400 {
					f.Add(paragraph)
				}
			}
		}
	}
	p := sample.New(f)
	p.Write("src/a.go", "package a\n", "docs/a.md", "# A\n", "package.json", `{"bin":{"tool":"x"},"dependencies":{"react":"19.0.0"}}`, "Makefile", "all:\n")
	p.Commit("start")
	p.Move("src/a.go", "src/b.go")
	p.Commit("rename")
	f.Add("`src/a.go:3` [x](./src/a.go#L1) @src/a.go")
	project := load(f, p)
	f.Fuzz(func(t *testing.T, source string) {
		result, err := project.CheckFiles(t.Context(), instructions.NewFile("CLAUDE.md", instructions.Memory, ".", source))
		if err != nil {
			t.Fatal(err)
		}
		for _, found := range result.Findings.Sorted() {
			for _, edit := range found.Edits {
				if source[edit.Start:edit.End] != found.Reference {
					t.Errorf("the edit of %q replaces %q", found.Reference, source[edit.Start:edit.End])
				}
			}
		}
	})
}

// manyGuides has instruction files that each have a history of their own, and name a file and a function that have gone.
func manyGuides(t testing.TB, count int) sample.Project {
	p := sample.New(t)
	for round := range 3 {
		for i := range 100 {
			dir := fmt.Sprintf("part%d/", i)
			p.Write(dir+"old.go", fmt.Sprintf("package part\n\nfunc loadPart%d() {}\n", i), dir+"kept.go", "package part\n")
			if i < count {
				p.Write(dir+"CLAUDE.md", p.Read(dir+"CLAUDE.md")+fmt.Sprintf("Step %d is `loadPart%d()` in `old.go`.\n", round, i))
			}
		}
		p.Commit("write")
	}
	p.Git("rm", "-q", "*/old.go")
	p.Commit("trim")
	return p
}

func TestGitRunsAsOftenForAHundredFilesAsForTen(t *testing.T) {
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	projects := map[int]sample.Project{10: manyGuides(t, 10), 100: manyGuides(t, 100)}
	counter, runs := sample.Project{T: t, Root: t.TempDir()}, map[int]int{}
	script := fmt.Sprintf("#!/bin/sh\necho >> '%s'\nexec '%s' \"$@\"\n", counter.Path("runs"), git)
	if err := os.WriteFile(counter.Path("git"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", counter.Root)
	for count, p := range projects {
		counter.Remove("runs")
		if found := len(check(t, p, time.Now())); found != 2*count {
			t.Errorf("%d files give %d findings", count, found)
		}
		runs[count] = len(counter.Read("runs"))
	}
	if runs[10] == 0 || runs[100] != runs[10] {
		t.Errorf("git ran %v times", runs)
	}
}

// BenchmarkManyFiles reports the time of 100 instruction files against that of 10.
func BenchmarkManyFiles(b *testing.B) {
	few, many := manyGuides(b, 10), manyGuides(b, 100)
	var fewTime time.Duration
	for b.Loop() {
		check(b, many, time.Now())
		b.StopTimer()
		began := time.Now()
		check(b, few, time.Now())
		fewTime += time.Since(began)
		b.StartTimer()
	}
	b.ReportMetric(float64(b.Elapsed())/float64(fewTime), "x-10-files")
}

func TestNoFixImportsTextThatIsMostlyThere(t *testing.T) {
	const shared = "Run the tests before each commit.\n"
	const rewrapped = "Always: Run the tests\nbefore each commit.\n"
	for agents, wantEdits := range map[string]int{shared + "Be kind.\n": 0, rewrapped: 0, "Be kind.\n": 1} {
		p := sample.New(t)
		p.Write("CLAUDE.md", shared+strings.Repeat("Another rule of its own.\n", 10), "AGENTS.md", agents)
		if found := check(t, p, time.Now()); len(found) != 1 || len(found[0].Edits) != wantEdits {
			t.Errorf("%q gives %+v", agents, found)
		}
	}
}

func TestEachHiddenFileHasAnIDOfItsOwn(t *testing.T) {
	p := sample.New(t)
	p.Write("AGENTS.md", "The guide.\n", "api/AGENTS.md", "For the API.\n", "api/a.go", "", "web/a.go", "")
	p.Link("CLAUDE.md", "AGENTS.md")
	alone := check(t, p, time.Now())
	if len(alone) != 1 || !strings.HasPrefix(alone[0].Message, "CLAUDE.md hides api/AGENTS.md") {
		t.Fatalf("one file gives %+v", alone)
	}
	p.Write("web/AGENTS.md", "For the web.\n")
	if both := check(t, p, time.Now()); len(both) != 2 || both[0].ID != alone[0].ID || both[1].ID == alone[0].ID {
		t.Errorf("two files give %+v", both)
	}
}
