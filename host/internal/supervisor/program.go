package supervisor

import (
	"context"
	"os/exec"
	"syscall"
	"time"
)

// RunProgram runs a program that is no plugin as a plugin is run: with the minimal environment and
// the granted variables, in a process group that ends with it, with ctx or with the host.
// prepare sets the command's folder and streams.
func RunProgram(ctx context.Context, args, grants []string, prepare func(*exec.Cmd)) error {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env, cmd.SysProcAttr = environment(grants), &syscall.SysProcAttr{Setpgid: true}
	signalOnHostExit(cmd.SysProcAttr)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second // Its own children may hold the pipes.
	prepare(cmd)
	if err := cmd.Start(); err != nil {
		return err
	}
	if watcher, err := watchHost(cmd.Process.Pid); err == nil { // Without it, the group still ends with the call.
		defer func() { _ = watcher.Wait() }() // It is killed with the group.
	}
	err := cmd.Wait()
	_ = cmd.Cancel() // It fails when the group is already empty.
	return err
}

// watchHost adds a process to a group, which kills the group when its input closes. The host holds
// the other end, so a host that is killed outright takes the program's own children with it.
func watchHost(group int) (*exec.Cmd, error) {
	watcher := exec.Command("/bin/sh", "-c", "read -r line; kill -s KILL 0")
	watcher.Env = []string{}
	watcher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	if _, err := watcher.StdinPipe(); err != nil {
		return nil, err
	}
	return watcher, watcher.Start()
}
