package hooks

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"plugdeck/host/internal/config"
	"plugdeck/host/internal/forward"
	"plugdeck/host/internal/kernel"
)

// replyMargin is how much longer than hook_timeout a hook waits for the host, before it takes it for lost.
const replyMargin = time.Second

// Listen answers the hooks that this window forwards, until stop is called. If it cannot, they answer by themselves.
func Listen(ctx context.Context, live *kernel.Live) (stop func()) {
	name := forward.Name(os.Getppid(), live.Executable)
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: name})
	if err == nil && filepath.IsAbs(name) {
		err = os.Chmod(name, 0o600)
	}
	if err != nil {
		live.Log.Debug("hooks will start hosts of their own", "error", err)
		return func() {}
	}
	go func() {
		for {
			hook, err := listener.AcceptUnix()
			if err != nil {
				return
			}
			go serve(ctx, live, hook, name)
		}
	}()
	return func() { _ = listener.Close() }
}

func serve(ctx context.Context, live *kernel.Live, hook *net.UnixConn, name string) {
	defer hook.Close()
	defer func() {
		if cause := recover(); cause != nil {
			live.Log.Error("a hook panicked", "cause", cause)
		}
	}()
	trusted := false
	if raw, err := hook.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { trusted = forward.SameUser(int(fd), name) })
	}
	wait := live.Catalog().Config.HookTimeout + replyMargin
	_ = hook.SetDeadline(time.Now().Add(wait)) // Without it, the hook's own end frees this goroutine.
	if !trusted || forward.Write(hook, []byte(strconv.FormatInt(wait.Milliseconds(), 10))) != nil {
		return
	}
	args, err := forward.Read(hook)
	if err != nil {
		return
	}
	request, _ := ParseFlags(strings.Split(string(args), "\x00"))
	if request.Payload, err = forward.Read(hook); err != nil {
		return
	}
	// A host that is shutting down gives no answer, so that the hook makes up for it.
	if reply := answerForwarded(ctx, live, request); ctx.Err() == nil {
		_ = forward.Write(hook, reply) // The hook has given up, and makes up for it.
	}
}

func answerForwarded(ctx context.Context, live *kernel.Live, request Request) []byte {
	request, registered, err := request.lookUp()
	if err == nil && !registered {
		return nil
	}
	if file, _ := config.UserFile(request.Config); err != nil || file != live.UserFile {
		return []byte(forward.Declined)
	}
	request.live = live
	output, err := run(ctx, live.Kernel, request)
	if errors.Is(err, errStalled) {
		Record(err)
		return []byte(forward.Declined)
	}
	return Finish(output, err)
}
