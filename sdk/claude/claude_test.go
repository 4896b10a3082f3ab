package claude

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestRemovingAHookTakesOnlyWhatItLeavesEmpty(t *testing.T) {
	const document = `{"hooks":{"Stop":[{"hooks":[{"command":"a"},{"command":"b"}]},{"hooks":[{"command":"c"}]}],"Setup":[{"hooks":[{"command":"d"}]}]}}`
	want := map[string]string{
		"a": `{"hooks":{"Stop":[{"hooks":[{"command":"b"}]},{"hooks":[{"command":"c"}]}],"Setup":[{"hooks":[{"command":"d"}]}]}}`,
		"b": `{"hooks":{"Stop":[{"hooks":[{"command":"a"}]},{"hooks":[{"command":"c"}]}],"Setup":[{"hooks":[{"command":"d"}]}]}}`,
		"c": `{"hooks":{"Stop":[{"hooks":[{"command":"a"},{"command":"b"}]}],"Setup":[{"hooks":[{"command":"d"}]}]}}`,
		"d": `{"hooks":{"Stop":[{"hooks":[{"command":"a"},{"command":"b"}]},{"hooks":[{"command":"c"}]}]}}`,
	}
	hooks, err := Hooks([]byte(document))
	if err != nil || len(hooks) != len(want) {
		t.Fatalf("got %v (%v)", hooks, err)
	}
	for _, hook := range hooks {
		if got, err := RemoveHook([]byte(document), hook); string(got) != want[hook.Command] {
			t.Errorf("without %s: %s (%v)", hook.Command, got, err)
		}
	}
}

func TestTheClientsLockIsRespectedUntilItIsStale(t *testing.T) {
	t.Setenv("CLAUDE_CONFIG_DIR", t.TempDir())
	held := stateFile() + ".lock"
	if err := os.Mkdir(held, 0o700); err != nil {
		t.Fatal(err)
	}
	write := func([]byte) ([]byte, error) { return []byte("{}"), nil }
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if changed, err := ServersOf(User, "").Update(ctx, write); changed || err == nil {
		t.Errorf("it wrote under the client's lock (%v)", err)
	}
	long := time.Now().Add(-2 * staleLock)
	_ = os.Chtimes(held, long, long)
	if changed, err := ServersOf(User, "").Update(t.Context(), write); !changed || err != nil {
		t.Errorf("an abandoned lock stopped it: %v", err)
	}
	if _, err := os.Stat(held); err == nil {
		t.Error("the lock was left behind")
	}
}

func TestAProjectsFilesCannotLinkOut(t *testing.T) {
	root, outside := t.TempDir(), t.TempDir()
	if err := os.Symlink(outside, filepath.Join(root, ".claude")); err != nil {
		t.Fatal(err)
	}
	_, err := Settings(Local, root).Update(t.Context(), func([]byte) ([]byte, error) { return []byte("{}"), nil })
	if written, _ := os.ReadDir(outside); err == nil || len(written) > 0 {
		t.Errorf("wrote %v (%v)", written, err)
	}
}
