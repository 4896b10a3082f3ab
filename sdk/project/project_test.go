package project

import (
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func sandbox(t *testing.T) (home string) {
	home = Resolve(t.TempDir())
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	return home
}

func write(t *testing.T, path, content string) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func git(t *testing.T, dir string, args ...string) string {
	command := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	command.Dir = dir
	command.Env = []string{"HOME=" + os.Getenv("HOME"), "GIT_CONFIG_NOSYSTEM=1"}
	output, err := command.Output()
	if err != nil {
		t.Fatalf("git %v: %v", args, err)
	}
	return string(output)
}

func TestWalkAndIgnoredAgreeWithGit(t *testing.T) {
	root := sandbox(t) + "/p"
	var files []string
	for _, dir := range []string{"", "a/", "a/b/", "b/", "b/a/", "b/a/b/"} {
		for _, name := range []string{"x.log", "y.txt", "#z", "é f", "{c}", "!n"} {
			files = append(files, dir+name)
			write(t, root+"/"+dir+name, "")
		}
	}
	git(t, root, "init", "-q")
	patterns := []string{"*.log", "a", "a/", "/a", "b/a", "**/b", "a/**", "a/*", "b/**/y.txt", "*", "*/", "?.txt", "[xy].*", "[!x].*", `\#z`, "#z", "é f  ", "{c}", `\!n`, "/*.txt", "**", "a/**/", "b**", "", "["}
	random := rand.New(rand.NewPCG(17, 18))
	for range 150 {
		var shown []string
		for _, name := range []string{".gitignore", "b/.gitignore", ".git/info/exclude", "../.config/git/ignore"} {
			content := []string{"", "\ufeff"}[random.IntN(2)]
			for range random.IntN(4) {
				content += []string{"", "", "!"}[random.IntN(3)] + patterns[random.IntN(len(patterns))] + []string{"\n", "\r\n"}[random.IntN(2)]
			}
			write(t, filepath.Join(root, name), content)
			shown = append(shown, content)
		}
		listed := func(args ...string) []string {
			output := git(t, root, append([]string{"ls-files", "-z", "--exclude-standard"}, args...)...)
			return slices.Sorted(strings.FieldsFuncSeq(output, func(r rune) bool { return r == 0 }))
		}
		if err := os.RemoveAll(root + "/.git/index"); err != nil {
			t.Fatal(err)
		}
		unmatched := listed("--others")
		version := []string{"2", "4"}[random.IntN(2)]
		git(t, root, "update-index", "--index-version", version, "--add", "--", files[random.IntN(len(files))], files[random.IntN(len(files))])
		want := listed("--cached", "--others")
		var got []string
		err := Walk(t.Context(), root, func(entry Entry) error {
			if entry.IsDir() {
				return nil
			}
			got = append(got, entry.Path)
			if entry.Excluded == slices.Contains(unmatched, entry.Path) {
				t.Errorf("with %q, git disagrees about whether %s matches a pattern", shown, entry.Path)
			}
			return nil
		})
		slices.Sort(got)
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("with %q (%v):\ngot  %q\nwant %q", shown, err, got, want)
		}
		ignore := NewIgnore(root)
		for _, file := range files {
			if ignore.Ignored(file, false) == slices.Contains(want, file) || ignore.Excluded(file, false) == slices.Contains(unmatched, file) {
				t.Fatalf("with %q, git disagrees about %s", shown, file)
			}
		}
	}
}

func TestTheProjectIsTheWorktreeAroundAFolder(t *testing.T) {
	home := sandbox(t)
	write(t, home+"/main/sub/file", "")
	write(t, home+"/plain/sub/file", "")
	git(t, home, "init", "-q")
	git(t, home+"/main", "init", "-q")
	git(t, home+"/main", "commit", "-q", "--allow-empty", "-m", "first")
	git(t, home+"/main", "worktree", "add", "-q", home+"/other")
	for dir, want := range map[string]string{"/main/sub": "/main", "/other": "/other", "/plain/sub": "/plain/sub"} {
		if got := Root(home + dir); got != home+want {
			t.Errorf("the root of %s is %s", dir, got)
		}
	}
	if got := Worktrees(home + "/other"); !slices.Equal(got, []string{home + "/other", home + "/main"}) {
		t.Errorf("the worktrees are %v", got)
	}
	if Scannable(home) == nil || Scannable("/") == nil || Scannable(filepath.Dir(home)) == nil || Scannable(home+"/main") != nil {
		t.Error("only what is below the home folder may be scanned")
	}
}

func TestInsideFollowsLinks(t *testing.T) {
	root := sandbox(t) + "/p"
	write(t, root+"/dir/file", "")
	for link, to := range map[string]string{"in": "dir", "out": "..", "dangling": "../missing/file", "loop": "loop"} {
		if err := os.Symlink(to, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	for _, path := range []string{"..", "../p2", "out/x", "dangling", "/etc/hosts", "dir/../../x"} {
		if got, err := Inside(root, path); !errors.Is(err, errOutside) {
			t.Errorf("%s is inside, at %s", path, got)
		}
	}
	for _, path := range []string{"in/new", root + "/dir/new", "out/p/dir/new"} {
		if got, err := Inside(root, path); got != root+"/dir/new" {
			t.Errorf("%s is at %q (%v)", path, got, err)
		}
	}
}
