//go:build soak && linux

package soak

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"plugdeck/host/internal/rig"
)

const (
	revision = "2025-11-25"
	hosts    = 8
)

type process struct {
	pid, parent, megabytes int
	name                   string
}

// processes returns those that run one of this workshop's executables, and no others.
func (w *workshop) processes() []process {
	var found []process
	links, _ := filepath.Glob("/proc/[0-9]*/exe")
	for _, link := range links {
		if executable, _ := os.Readlink(link); filepath.Dir(executable) == filepath.Dir(w.Executable) {
			p := process{name: filepath.Base(executable)}
			status, _ := os.ReadFile(filepath.Dir(link) + "/status")
			for line := range strings.Lines(string(status)) {
				_, _ = fmt.Sscanf(line, "Pid: %d", &p.pid)
				_, _ = fmt.Sscanf(line, "PPid: %d", &p.parent)
				_, _ = fmt.Sscanf(line, "RssAnon: %d", &p.megabytes)
			}
			p.megabytes /= 1024
			if p.pid != 0 {
				found = append(found, p)
			}
		}
	}
	return found
}

func (w *workshop) family(host int) []process {
	return slices.DeleteFunc(w.processes(), func(p process) bool { return p.pid != host && (p.parent != host || p.name == "plugdeck") })
}

// window keeps a host busy, and starts another whenever it is killed.
func (w *workshop) window(ctx context.Context, m *rig.Machine, random *rand.Rand, started *sync.Map) {
	for ctx.Err() == nil {
		c := m.Serve(revision, "{}")
		started.Store(c.Command.Process.Pid, true)
		for ctx.Err() == nil {
			if err := w.do(c, chores[random.IntN(len(chores))]); err != nil && strings.Contains(err.Error(), "the host has ended") {
				break
			} else if err != nil && !strings.HasPrefix(err.Error(), "the plugin ") { // as the errors of a killed one begin
				w.T.Errorf("a call failed: %v", err)
			}
			time.Sleep(time.Duration(random.IntN(100)) * time.Millisecond)
		}
		started.Delete(c.Command.Process.Pid)
		c.Close()
	}
}

// kill ends one of the started hosts, or one of its plugins, three times a second.
func (w *workshop) kill(ctx context.Context, started *sync.Map) (kills int) {
	random := rand.New(rand.NewPCG(0, 1))
	for ; ctx.Err() == nil; time.Sleep(time.Duration(random.IntN(660)) * time.Millisecond) {
		var targets []process
		for host := range started.Range {
			targets = append(targets, w.family(host.(int))...)
		}
		if len(targets) > 0 && syscall.Kill(targets[random.IntN(len(targets))].pid, syscall.SIGKILL) == nil {
			kills++
		}
	}
	return kills
}

// editUnderKills makes edits between hooks. During every tenth, it kills the host that the hooks are forwarded to.
func (w *workshop) editUnderKills(ctx context.Context, started *sync.Map) {
	random := rand.New(rand.NewPCG(0, 3))
	kills := 0
	took := time.Millisecond
	for n := 1; ctx.Err() == nil; n++ {
		var killing sync.WaitGroup
		if n%10 == 0 {
			answer := w.hooked.Forward("UserPromptSubmit", fmt.Sprintf(`"prompt":"parent","serial":%d`, n))
			lines := strings.Split(gjson.Get(answer.Stdout, "hookSpecificOutput.additionalContext").Str, "\n")
			for _, line := range lines {
				host, _ := strconv.Atoi(line)
				if _, ours := started.Load(host); ours {
					kills++
					delay := time.Duration(random.Int64N(int64(took)))
					killing.Go(func() { time.Sleep(delay); _ = syscall.Kill(host, syscall.SIGKILL) })
				}
			}
		}
		began := time.Now()
		if complaints := w.edit(); complaints != "" {
			w.T.Logf("a hook said: %s", complaints)
		}
		took = time.Since(began)
		killing.Wait()
	}
	w.T.Logf("%d hosts were killed during the hooks of an edit", kills)
	if kills == 0 {
		w.T.Error("no hook was forwarded to a host")
	}
}

// steady keeps one host busy that is never killed, and returns the memory of it and its plugins after each round.
func (w *workshop) steady(ctx context.Context) (megabytes []int) {
	c := w.Serve(revision, "{}")
	defer c.Close()
	for ctx.Err() == nil {
		for _, job := range chores {
			if err := w.do(c, job); err != nil {
				w.T.Errorf("the host that nobody kills: %s: %v", job.tool, err)
			}
		}
		sum := 0
		for _, p := range w.family(c.Command.Process.Pid) {
			sum += p.megabytes
		}
		megabytes = append(megabytes, sum)
	}
	return megabytes
}

func median(values []int) int { return slices.Sorted(slices.Values(values))[len(values)/2] }

// TestEightHostsUnderRandomKills lasts for SOAK_TIME, by default two minutes.
func TestEightHostsUnderRandomKills(t *testing.T) {
	duration, err := time.ParseDuration(cmp.Or(os.Getenv("SOAK_TIME"), "2m"))
	if err != nil {
		t.Fatal(err)
	}
	w := newWorkshop(t, rig.New(t))
	ctx, cancel := context.WithTimeout(t.Context(), duration)
	defer cancel()
	var workers sync.WaitGroup
	var started sync.Map
	for i := range uint64(hosts - 1) {
		// Whichever of the hooked hosts came first answers the hooks, until it is killed.
		m := []*rig.Machine{w.hooked, w.Machine}[i%2]
		workers.Go(func() { w.window(ctx, m, rand.New(rand.NewPCG(i, 2)), &started) })
	}
	workers.Go(func() { w.editUnderKills(ctx, &started) })
	workers.Go(func() { t.Logf("%d processes were killed", w.kill(ctx, &started)) })
	memory := w.steady(ctx)
	workers.Wait()

	// The first quarter is for warming up.
	n := len(memory)
	if n < 8 {
		t.Fatalf("the steady host made only %d rounds: raise SOAK_TIME", n)
	}
	early, late := median(memory[n/4:n/2]), median(memory[n*3/4:])
	t.Logf("one host with six plugins, over %d rounds: %d MB in the second quarter, %d MB in the last", n, early, late)
	if late > early*5/4 {
		t.Error("its memory grows")
	}
	w.audit()
	w.AwaitJobs()
	rig.Await(t, "the last process to end", func() bool { return len(w.processes()) == 0 })
	_ = filepath.WalkDir(w.Tmp, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type() == fs.ModeSocket {
			t.Errorf("a socket is left: %s", path)
		}
		return err
	})
}
