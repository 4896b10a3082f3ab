package forward

import (
	"errors"
	"io"
	"os"
	"syscall"
)

// The flags with which plugdeck-hook falls back on `plugdeck hook`.
const (
	// FlagAlone says that no host has the event, and that none should be asked.
	FlagAlone = "alone"
	// FlagAgain says that a host had the event and was lost.
	FlagAgain = "again"
	// AnyScope is the scope of a hook whose client dropped its arguments, as those before 2.1 do.
	AnyScope = "any"
)

// Main is plugdeck-hook. It blocks nothing, whatever goes wrong.
func Main(args []string) {
	if len(args) == 0 {
		args = []string{"--scope", AnyScope}
	}
	plugdeck := sibling("plugdeck")
	payload, _ := io.ReadAll(io.LimitReader(os.Stdin, MaxPayload+1)) // `plugdeck hook` says what is wrong with it.
	output, err := Send(plugdeck, args, payload)
	if err == nil {
		_, _ = os.Stdout.Write(output)
		return
	}
	flag := FlagAlone
	if errors.Is(err, ErrLost) {
		flag = FlagAgain
	}
	if err := fallBack(append([]string{plugdeck, "hook", "--" + flag}, args...), payload); err != nil {
		_, _ = os.Stderr.WriteString("plugdeck-hook: run " + plugdeck + ": " + err.Error() + "\n")
		_, _ = os.Stdout.WriteString(`{"systemMessage":"plugdeck's hooks are idle, since its executable cannot be run. Install it again."}`)
	}
}

// fallBack runs a command with the payload as its standard input, and waits for it.
func fallBack(command []string, payload []byte) error {
	input, feed, err := os.Pipe()
	if err != nil {
		return err
	}
	// What fits in the pipe lets this process become the command, so that a signal from the client reaches it.
	const smallestPipe = 4096
	if len(payload) <= smallestPipe {
		_, _ = feed.Write(payload)
		if err := errors.Join(feed.Close(), replaceStdin(int(input.Fd()))); err != nil {
			return err
		}
		return syscall.Exec(command[0], command, os.Environ())
	}
	process, err := os.StartProcess(command[0], command, &os.ProcAttr{Files: []*os.File{input, os.Stdout, os.Stderr}})
	if err != nil {
		return err
	}
	_ = input.Close()
	_, _ = feed.Write(payload) // The command says so if it stops reading.
	_ = feed.Close()
	_, err = process.Wait()
	return err
}
