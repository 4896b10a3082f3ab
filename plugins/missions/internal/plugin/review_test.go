package plugin

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"plugdeck/plugins/missions"
	"plugdeck/plugins/missions/internal/attach"
)

func places(r missions.Result) string {
	var lines []string
	for _, place := range r.Findings {
		lines = append(lines, fmt.Sprint(place.Where(), " ", place.Providers))
	}
	return fmt.Sprint(strings.Join(lines, "; "), "; unverified ", len(r.Unverified))
}

func TestFindingsAreCheckedAndGroupedByPlace(t *testing.T) {
	p := newPanel(t)
	p.Write("src/db.go", "\ufeffpackage db\r\n\r\nfunc f() {\r\n\trun(\"SELECT \" + name)\r\n\treturn nil\r\n}\r\nfunc g() "+
		"{\r\n\treturn nil\r\n}\r\n")
	p.says["a"] = "Prose.\n```json\n" + `{"findings":[
		{"file":"db.go","line":99,"quote":"run(\"SELECT \"+name)","severity":"High","issue":"Injection"},
		{"file":"src/db.go","line":7,"quote":"return nil","issue":"Swallowed"},
		{"file":"src/db.go","line":2,"quote":"os.Exit(1)","issue":"Made up"},
		{"quote":"","issue":"No quote"}]}` + "\n```"
	p.says["b"] = `{"findings":[{"quote":"func f() {\n  run(\"SELECT \" + name)","issue":"Unescaped"}]}`
	p.says["c"] = "It looks fine to me."
	got := p.ask("review", `{"files":["src"],"focus":"security","providers":"a,b,c"}`)
	if want := "src/db.go:3 [b a]; src/db.go:8 [a]; unverified 2"; places(got) != want || got.Results["c"].Content != p.says["c"] {
		t.Errorf("got %s, want %s", places(got), want)
	}
	has(t, p.sent("a"), "security", "File src/db.go:")

	if got := p.ask("review", `{"code":"And now?","providers":"b","thread":"`+got.Thread+`"}`); places(got) != "src/db.go:3 [b]; unverified 0" {
		t.Errorf("a later turn gave %s", places(got))
	}
}

func TestAPathIsNotReviewedAsCode(t *testing.T) {
	p := newPanel(t)
	for _, code := range []string{p.Write("src/a.go", "x"), "src/a.go", "src"} {
		has(t, p.refusal("review", `{"code":"`+code+`","providers":"a"}`), "give it in files")
	}
	p.ask("review", `{"files":["src"],"providers":"a"}`)
	if len(p.Prompts()) != 1 {
		t.Errorf("%d prompts were sent", len(p.Prompts()))
	}
	listed, _, _ := p.Command("claude_command_missions_list", `{}`)
	has(t, listed, "src/a.go")
}

func TestAFileInUTF16IsText(t *testing.T) {
	p := newPanel(t)
	p.Write("a.ps1", "\xff\xfe\xe9\x00\r\x00\n\x00x\x00")
	p.ask("review", `{"files":["a.ps1"],"providers":"a"}`)
	has(t, p.sent("a"), "```\né\nx\n```")
}

func TestTextInAnotherEncodingIsNamedAndNeverSent(t *testing.T) {
	p := newPanel(t)
	files := map[string]string{"latin.txt": "caf\xe9\n", "mixed.txt": "\ufeffcaf\xe9\n", "wide.ps1": "\xff\xfex\x00\n\x00",
		"good.txt": "caf\u00e9\n"}
	for name := range files {
		p.Write(name, "")
	}
	p.git("init", "-q")
	p.git("add", "-A")
	p.git("commit", "-qm", "First")
	for name, content := range files {
		p.Write(name, content)
	}
	for _, attached := range []string{`"files":["*.txt"]`, `"diff":"HEAD"`} {
		got := p.ask("review", `{"providers":"a",`+attached+`}`)
		has(t, p.sent("a"), "café", "!\uFFFD", "!latin", "!mixed")
		has(t, strings.Join(got.Notes, ""), "latin.txt (not UTF-8", "mixed.txt (not UTF-8")
	}
	has(t, p.sent("a"), "File wide.ps1:\n```\nx\n")
	p.Write("wide.ps1", "\x00")
	has(t, p.refusal("review", `{"providers":"a","files":["latin.txt"]}`), "latin.txt is not UTF-8")
	has(t, p.refusal("review", `{"providers":"a","files":["l*"]}`), "latin.txt (not UTF-8")
	p.Write("good.txt", "") // git sees that it was touched, and it has no change
	has(t, p.refusal("review", `{"providers":"a","diff":"HEAD"}`), "no file can be sent", "latin.txt (not UTF-8", "wide.ps1 (binary to git")
}

func TestADiffIsAttachedWithoutIgnoredFiles(t *testing.T) {
	p := newPanel(t)
	has(t, p.refusal("review", `{"diff":"HEAD","providers":"a"}`), "not in git")
	lines := strings.Repeat("same\n", 20)
	p.Write("a é.txt", lines+"old line\n")
	p.Write("local.conf", "before\n")
	logo := p.Write("logo.png", "\x00")
	p.git("init", "-q")
	p.git("add", "-A")
	p.git("commit", "-qm", "First")
	p.git("config", "diff.external", "touch ran")
	if err := os.Chtimes(logo, time.Time{}, time.Unix(1e9, 0)); err != nil {
		t.Fatal(err)
	}
	has(t, p.refusal("review", `{"diff":"HEAD","providers":"a"}`), "has no changes")
	p.Write("a é.txt", lines+"added\nnew line\n")
	p.Write(".gitignore", "*.conf\n")
	p.Write("local.conf", "private setting\n")

	p.says["a"] = `{"findings":[{"quote":"+new line","issue":"Odd"}]}`
	got := p.ask("review", `{"diff":"HEAD","providers":"a"}`)
	has(t, p.sent("a"), "-old line", "!private setting")
	if places(got) != "a é.txt:22 [a]; unverified 0" {
		t.Errorf("got %s", places(got))
	}
	has(t, strings.Join(got.Notes, ""), "local.conf (ignored by git)")
	has(t, p.refusal("review", `{"files":["*.conf"],"providers":"a"}`), "matches no file")
	has(t, p.refusal("review", `{"files":["local.conf"],"providers":"a"}`), "git ignores")
	for revisions, want := range map[string]string{
		"--output=x": "not a git range", "HEAD:local.conf": "not a git range", "nowhere": "bad revision", "--staged": "has no changes",
	} {
		has(t, p.refusal("review", `{"diff":"`+revisions+`","providers":"a"}`), want)
	}
	if _, err := os.Stat(p.Project + "/ran"); err == nil {
		t.Error("the repository's diff program ran")
	}
}

func TestOnlyTheProjectsOwnTextFilesAreAttached(t *testing.T) {
	p := newPanel(t)
	for name, content := range map[string]string{
		".gitignore": ".env\nbuild/\n", ".env": "private-env", "build/x.go": "private-build",
		"app/[id]/a.go": "public-a ```", "app/b.go": "public-b",
		"app/logo.go": "\x00private-binary", "big.txt": strings.Repeat("x", attach.MaxBytes+1), ".git/description": "private-git",
	} {
		p.Write(name, content)
	}
	p.git("init", "-q")
	outside := t.TempDir()
	for link, to := range map[string]string{"app/out.go": outside + "/secret.go", "app/env.go": "../.env", "outdir": outside} {
		if os.WriteFile(outside+"/secret.go", []byte("private-outside"), 0o600) != nil || os.Symlink(to, p.Project+"/"+link) != nil {
			t.Fatal("set-up failed")
		}
	}
	got := p.ask("query", `{"mission_prompt":"Hi","providers":"a","files":["**/*.go","app/[id]/a.go","`+p.Project+`/app/*.go"]}`)
	has(t, p.sent("a"), "``````\npublic-a ```\n``````", "!private")
	if strings.Count(p.sent("a"), "public-") != 2 {
		t.Errorf("a was sent %s", p.sent("a"))
	}
	has(t, strings.Join(got.Notes, ""), "app/logo.go (not text)")
	for pattern, want := range map[string]string{
		".env": "git ignores", "app/env.go": "git ignores", ".git/description": "git ignores",
		"build/*": "matches no file", "missing.go": "matches no file",
		"app/out.go": "outside the project", "outdir/*": "outside the project", "../*": "outside the project", outside: "outside the project",
		"big.txt": "larger than the limit", "app/logo.go": "not text", "": "is empty",
	} {
		has(t, p.refusal("query", `{"mission_prompt":"Hi","providers":"a","files":["`+pattern+`"]}`), want)
	}
}

func TestAReviewOfTheWorkingFilesHasTheUntrackedOnes(t *testing.T) {
	p := newPanel(t)
	p.Write("first.go", "first file\n")
	p.git("init", "-q")
	p.ask("review", `{"diff":"HEAD","providers":"a"}`) // There is no commit yet.
	has(t, p.sent("a"), "first file")
	p.Write(".gitattributes", "*.vault filter=crypt\n")
	p.Write("a.vault", "ciphertext\n")
	p.git("add", "-A")
	p.git("commit", "-qm", "First")
	p.git("commit", "-qm", "Second", "--allow-empty")
	p.Write("a.vault", "private plain text\n")
	p.Write("staged.go", "staged file\n")
	p.git("add", "staged.go")
	p.Write("new/:é.go", "one\nbrand new\n")
	p.Write("new/logo.png", "\x00")
	p.Write("new/notes.md", "private notes")
	p.Write(".git/info/exclude", "notes.md\n")
	p.says["a"] = `{"findings":[{"quote":"brand new","issue":"Odd"}]}`
	for _, revision := range []string{"HEAD", "HEAD~1"} {
		got := p.ask("review", `{"diff":"`+revision+`","providers":"a"}`)
		has(t, p.sent("a"), "+staged file", "!private")
		if places(got) != "new/:é.go:2 [a]; unverified 0" || got.Status != missions.Complete {
			t.Errorf("%s is %s, with %s", revision, got.Status, places(got))
		}
	}
	p.ask("review", `{"diff":"--staged","providers":"a"}`)
	has(t, p.sent("a"), "+staged file", "!brand new")
	for _, revisions := range []string{"HEAD~1..HEAD", "HEAD^!"} {
		has(t, p.refusal("review", `{"diff":"`+revisions+`","providers":"a"}`), "has no changes")
	}
	p.Write("latin.go", "caf\xe9")
	if got := p.ask("review", `{"diff":"HEAD","providers":"a"}`); got.Status != missions.Partial {
		t.Errorf("a review that left out a text file is %s", got.Status)
	}
}

func TestGitDecidesWhatIsIgnored(t *testing.T) {
	p := newPanel(t)
	p.Write("private.md", "salaries")
	p.Write("public.md", "welcome")
	p.git("init", "-q")
	p.git("config", "--file", ".git/more", "core.excludesFile", p.Write(".git/rules", "PRIVATE.MD\n"))
	p.git("config", "include.path", "more")
	p.git("config", "core.ignorecase", "true")
	for _, attached := range []string{`"files":["*.md"]`, `"diff":"HEAD"`} {
		p.ask("review", `{"providers":"a",`+attached+`}`)
		has(t, p.sent("a"), "welcome", "!salaries")
	}
	has(t, p.refusal("review", `{"files":["private.md"],"providers":"a"}`), "git ignores")
	p.Write(".git/config", "[broken")
	has(t, p.refusal("review", `{"files":["private.md"],"providers":"a"}`), "git cannot say what it ignores")
}

func TestAFindingInAModelsReasoningDoesNotCount(t *testing.T) {
	p := newPanel(t)
	const list = `{"findings":[{"quote":"cut(text, \"</think>\")","issue":"Odd"}]}`
	for answer, want := range map[string]int{
		"<think>Perhaps § No.</think>\nIt is fine.": 0, "Perhaps § No.\n</think>\nIt is fine.": 0, "\n<THINKING>Perhaps § and": 0,
		"Let me see.\n<thought>§": 0, `<think>{"findings":[{"quote":"cut(text","issue":"Odd"}, no.</think> Fine.`: 0,
		"<think>§</think>" + `{"findings":[]}`:      0,
		"<think>Hm.</think>§":                       1,
		"§<think>" + `{"findings":[]}` + "</think>": 1, "It mishandles `<think>`. § And `</think>`.": 1,
	} {
		p.says["a"] = strings.ReplaceAll(answer, "§", list)
		got := p.ask("review", `{"code":"cut(text, \"</think>\")","providers":"a"}`)
		if len(got.Findings) != want || len(got.Unverified) > 0 {
			t.Errorf("%q gave %s", answer, places(got))
		}
	}
}

func TestAFollowUpIsAQuestionAndEveryProviderHasTheCode(t *testing.T) {
	p := newPanel(t)
	thread := p.ask("review", `{"code":"share = total / 0","providers":"a,cut"}`).Thread
	p.says["cut"] = "back again"
	for range 2 {
		p.ask("review", `{"code":"Why is that?","providers":"a,b,cut","thread":"`+thread+`"}`)
		for _, provider := range []string{"a", "b", "cut"} {
			sent := p.sent(provider)
			hasCodeOnce := strings.Count(sent, "total / 0") == 1 && strings.Count(sent, "File code") == 1
			if !hasCodeOnce || !strings.HasSuffix(sent, "Why is that?\n") {
				t.Errorf("%s was sent %s", provider, sent)
			}
		}
		has(t, p.sent("b")+p.sent("cut"), "!said-by-a")
	}
}
