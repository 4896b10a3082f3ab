package kernel

import (
	"io"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"plugdeck/host/internal/config"
)

func TestAHookLeavesItsHandlersTimeWhateverItsTimeout(t *testing.T) {
	for _, timeout := range []time.Duration{time.Second, listWait, time.Minute} {
		if wait := (Loading{Hook: true}).wait(&config.Config{HookTimeout: timeout}); wait <= 0 || wait > timeout/2 {
			t.Errorf("of %s, a hook waits %s for manifests", timeout, wait)
		}
	}
}

// The executables that other tests drive are built without the race detector.
func TestTheLogLevelCanChangeDuringACall(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	k, err := Open("", io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	plugin := k.Log.Named("plugin")
	var reloading sync.WaitGroup
	reloading.Go(func() { k.Log.SetLevel(hclog.Debug) })
	k.Log.Debug("at work")
	reloading.Wait()
	if !plugin.IsDebug() {
		t.Error("a running plugin's log kept the old level")
	}
}
