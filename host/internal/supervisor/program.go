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
	err := cmd.Run()
	if cmd.Process != nil {
		_ = cmd.Cancel() // It fails when the group is already empty.
	}
	return err
}
