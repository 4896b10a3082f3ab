package supervisor

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"plugdeck/proto"
)

const (
	// Once a process has run for healthyAfter, its earlier crashes no longer count.
	healthyAfter = time.Minute
	firstBackoff = 250 * time.Millisecond
	maxBackoff   = 30 * time.Second
	// A call waits out a backoff of up to patience, and fails at once on a longer one.
	patience = time.Second
	// warmIdle is the least that a plugin which answers a window's hooks is kept after its last call.
	warmIdle = time.Hour
)

// Plugin is one build of one plugin, running or not.
type Plugin struct {
	spec  Spec
	owner *Supervisor
	log   *logTail

	describing description

	mu        sync.Mutex
	process   *process
	users     int
	called    bool // the process has served a call, not only a description
	warm      bool // it answers the hooks of this host's window
	idleTimer *time.Timer
	retired   bool
	closed    bool
	crashes   int
	lastCrash error
	notBefore time.Time
}

// Spec returns what the plugin was made from.
func (p *Plugin) Spec() Spec { return p.spec }

// KeepWarm keeps the plugin running through the pauses of a session, since every hook would otherwise wait for it to start.
func (p *Plugin) KeepWarm() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.warm = true
}

// Status returns the id of the plugin's process, or 0 if it is not running, and its last log lines, masked.
func (p *Plugin) Status() (pid int, log []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reap()
	if p.process != nil {
		pid = p.process.child.pid()
	}
	return pid, p.log.lines()
}

// Call runs one invocation, starting the plugin if need be. A call that a crash
// cut short is never replayed, since it may have had its effect.
func (p *Plugin) Call(ctx context.Context, invocation *proto.Invocation, services proto.Services) (*proto.Outcome, error) {
	process, err := p.acquire(ctx)
	if err != nil {
		return nil, err
	}
	defer p.release(true)
	outcome, err := proto.Call(ctx, process.client, invocation, services)
	if err != nil {
		return nil, p.explain(ctx, process, err)
	}
	return outcome, nil
}

// explain turns an error of the connection into one that names the plugin.
func (p *Plugin) explain(ctx context.Context, process *process, err error) error {
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("the plugin %s did not finish: %w", p.spec.Name, context.Cause(ctx))
	case status.Code(err) != codes.Unavailable && status.Code(err) != codes.Canceled:
		return fmt.Errorf("the plugin %s failed: %s", p.spec.Name, status.Convert(err).Message())
	}
	process.awaitEnd()
	return fmt.Errorf("the plugin %s stopped during the call (%s), and restarts on the next one.%s",
		p.spec.Name, process.child.exitDescription(), p.log.recentOutput())
}

// acquire returns a process that is ready. The caller must release it.
func (p *Plugin) acquire(ctx context.Context) (*process, error) {
	process, wait, err := p.reserve()
	for ; wait > 0; process, wait, err = p.reserve() {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, fmt.Errorf("the plugin %s was waiting to restart: %w", p.spec.Name, context.Cause(ctx))
		}
	}
	if err != nil {
		return nil, err
	}
	select {
	case <-process.ready:
		err = process.startErr
	case <-ctx.Done():
		err = fmt.Errorf("the plugin %s did not start in time: %w",
			p.spec.Name, context.Cause(ctx))
	}
	if err != nil {
		p.release(true)
		return nil, err
	}
	return process, nil
}

func (p *Plugin) reserve() (_ *process, wait time.Duration, _ error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, 0, errors.New("plugdeck is shutting down")
	}
	p.reap()
	if p.process == nil {
		if wait := time.Until(p.notBefore); wait > patience {
			return nil, 0, fmt.Errorf("the plugin %s has failed %d times, and is tried again in %s. The last time: %w",
				p.spec.Name, p.crashes, wait.Round(time.Second), p.lastCrash)
		} else if wait > 0 {
			return nil, wait, nil
		}
		p.process, p.called = start(p.spec, p.log, &p.owner.stopping), false
	}
	p.users++
	return p.process, 0, nil
}

// reap counts a process that ended without being asked to.
func (p *Plugin) reap() {
	process := p.process
	if process == nil || !process.ended() {
		return
	}
	if process.endedAt.Sub(process.startedAt) > healthyAfter {
		p.crashes = 0
	}
	p.process, p.lastCrash = nil, process.startErr
	if p.lastCrash == nil {
		p.lastCrash = fmt.Errorf("%s.%s", process.child.exitDescription(), p.log.recentOutput())
	}
	p.crashes++
	p.notBefore = process.endedAt.Add(backoff(p.crashes))
}

func backoff(crashes int) time.Duration {
	if crashes < 2 {
		return 0
	}
	return min(firstBackoff<<min(crashes-2, 10), maxBackoff)
}

func (p *Plugin) release(called bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.called = p.called || called
	p.users--
	if p.users > 0 {
		return
	}
	if p.retired || !p.called {
		p.stop()
		return
	}
	idle := time.Duration(p.owner.idle.Load())
	if p.warm {
		idle = max(idle, warmIdle)
	}
	if p.idleTimer != nil {
		p.idleTimer.Reset(idle)
		return
	}
	p.idleTimer = time.AfterFunc(idle, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.users == 0 {
			p.stop()
		}
	})
}

func (p *Plugin) stop() {
	p.reap()
	if p.process != nil {
		p.process.stop()
		p.process = nil
	}
}

// retire sets whether the plugin should stop after its calls, and reports whether it has stopped.
func (p *Plugin) retire(unwanted bool) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.retired = unwanted
	if !unwanted || p.users > 0 {
		return false
	}
	p.stop()
	return true
}

func (p *Plugin) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	p.stop()
}
