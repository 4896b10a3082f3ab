// Package forward hands a hook's event to the host that the same window of Claude Code
// has started, whose plugins are running already.
//
// The host greets first, and the event is sent only after that, so a host that is
// suspended never gets it. A message is its length in four bytes and then its bytes.
// The request is the hook's arguments and then the event, and the reply is the hook's output.
//
// Every hook waits for this package to be loaded, so it imports only the
// smallest packages of the standard library.
package forward

import (
	"encoding/binary"
	"errors"
	"hash/fnv"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	// MaxPayload is the size of the largest event that is passed on.
	MaxPayload = 200 << 20
	// Declined is the reply of a host that has done nothing which may not be repeated, and leaves the event to the hook itself.
	Declined = "declined"
	// greetingWait is how long a host may take to show that it is awake.
	greetingWait = 250 * time.Millisecond
)

// Errors of [Send].
var (
	// ErrNoHost means that nothing has acted on the event.
	ErrNoHost = errors.New("no host of this window takes the event")
	// ErrLost means that a host got the event and gave no answer, so its plugins may have acted.
	ErrLost = errors.New("the window's host ended or stalled during the hook")
)

// Name returns what a host listens on, and a hook connects to. They meet only if they
// have the same parent, project, build of plugdeck and settings in their environment.
func Name(parent int, plugdeck string) string {
	parts := []string{strconv.Itoa(parent)}
	if info, err := os.Stat(plugdeck); err == nil {
		inode := info.Sys().(*syscall.Stat_t).Ino
		parts = append(parts, strconv.FormatUint(inode, 10), strconv.FormatInt(info.ModTime().UnixNano(), 10))
	}
	variables := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		placesFiles := slices.Contains([]string{"HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "CLAUDE_CONFIG_DIR", "CLAUDE_PROJECT_DIR"}, name)
		return !placesFiles && !strings.HasPrefix(name, "PLUGDECK_")
	})
	slices.Sort(variables)
	sum := fnv.New64a()
	_, _ = io.WriteString(sum, strings.Join(append(parts, variables...), "\x00")) // A hash takes anything.
	return address("plugdeck-" + strconv.Itoa(os.Getuid()) + "-" + strconv.FormatUint(sum.Sum64(), 36))
}

// Write sends one message.
func Write(w io.Writer, messages ...[]byte) error {
	var framed []byte
	for _, message := range messages {
		framed = append(binary.BigEndian.AppendUint32(framed, uint32(len(message))), message...)
	}
	_, err := w.Write(framed)
	return err
}

// Read receives one message.
func Read(r io.Reader) ([]byte, error) {
	var size [4]byte
	if _, err := io.ReadFull(r, size[:]); err != nil {
		return nil, err
	}
	if binary.BigEndian.Uint32(size[:]) > MaxPayload {
		return nil, errors.New("the message is too long")
	}
	message := make([]byte, binary.BigEndian.Uint32(size[:]))
	_, err := io.ReadFull(r, message)
	return message, err
}

// Send has the window's host answer a hook, and returns the hook's output. plugdeck is the path of that executable.
func Send(plugdeck string, args []string, payload []byte) ([]byte, error) {
	host, err := dial(Name(os.Getppid(), plugdeck))
	if err != nil {
		return nil, ErrNoHost
	}
	defer syscall.Close(int(host))
	host.setTimeout(greetingWait)
	greeting, err := Read(host)
	milliseconds, _ := strconv.Atoi(string(greeting))
	if err != nil || milliseconds <= 0 {
		return nil, ErrNoHost
	}
	host.setTimeout(time.Duration(milliseconds) * time.Millisecond)
	if Write(host, []byte(strings.Join(args, "\x00")), payload) != nil {
		return nil, ErrNoHost // A host does not act on part of an event.
	}
	switch output, err := Read(host); {
	case err != nil:
		return nil, ErrLost
	case string(output) == Declined:
		return nil, ErrNoHost
	default:
		return output, nil
	}
}

// socket is a connection that blocks. Package net would double the time that a hook takes to start.
type socket int

func dial(name string) (socket, error) {
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return 0, err
	}
	syscall.CloseOnExec(fd)
	socket(fd).setTimeout(greetingWait)
	if err = syscall.Connect(fd, &syscall.SockaddrUnix{Name: name}); err == nil && !SameUser(fd, name) {
		err = errors.New("another user listens there")
	}
	if err != nil {
		_ = syscall.Close(fd)
	}
	return socket(fd), err
}

func (s socket) setTimeout(timeout time.Duration) {
	value := syscall.NsecToTimeval(timeout.Nanoseconds())
	for _, option := range []int{syscall.SO_RCVTIMEO, syscall.SO_SNDTIMEO} {
		_ = syscall.SetsockoptTimeval(int(s), syscall.SOL_SOCKET, option, &value) // Claude Code has a timeout of its own.
	}
}

func (s socket) Read(buffer []byte) (int, error) {
	for {
		switch n, err := syscall.Read(int(s), buffer); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return 0, err
		case n == 0:
			return 0, io.EOF
		default:
			return n, nil
		}
	}
}

func (s socket) Write(buffer []byte) (written int, _ error) {
	for written < len(buffer) {
		n, err := syscall.Write(int(s), buffer[written:])
		if err != nil && !errors.Is(err, syscall.EINTR) {
			return written, err
		}
		written += max(n, 0)
	}
	return written, nil
}

// sibling returns the path of an executable beside this one.
func sibling(name string) string {
	own, _ := os.Executable() // Without it, running the result fails and says so.
	if resolved, err := filepath.EvalSymlinks(own); err == nil {
		own = resolved
	}
	return filepath.Join(filepath.Dir(own), name)
}
