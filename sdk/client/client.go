// Package client lets a Go program call any of plugdeck's tools, with the types
// that the plugins export. Each call runs `plugdeck call`, so it has the user's
// configuration and data, and there is nothing to open or close.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// Client says where and how calls run. The zero value uses the plugdeck on the
// PATH, in the working directory.
type Client struct {
	// Executable is plugdeck's path.
	Executable string
	// Dir is a folder in the project.
	Dir string
	// Env, if not nil, is plugdeck's whole environment.
	Env []string
	// Yes answers every confirmation, as --yes does. Set it only when a person
	// has agreed. Without it, a call that needs one fails and does nothing.
	Yes bool
}

// Error is a failure that plugdeck or the tool reported.
type Error struct {
	Tool    string
	Message string
}

func (e *Error) Error() string { return e.Tool + ": " + e.Message }

// Call calls a tool. A field of In with a default must be left out of its JSON,
// by omitempty, to get that default. A paged result has a Next, which goes back as the Cursor.
func Call[In, Out any](ctx context.Context, c Client, tool string, in In) (Out, error) {
	var out Out
	input, err := json.Marshal(in)
	if err != nil {
		return out, fmt.Errorf("encode the input of %s: %w", tool, err)
	}
	command := exec.CommandContext(ctx, cmp.Or(c.Executable, "plugdeck"), "call", fmt.Sprint("--yes=", c.Yes), "--", tool, "-")
	command.Dir = c.Dir
	command.Env = c.Env
	command.Stdin = bytes.NewReader(input)
	// An interrupt lets the handler tidy up.
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	command.WaitDelay = 5 * time.Second
	output, err := command.Output()
	var exit *exec.ExitError
	switch {
	case err != nil && ctx.Err() != nil:
		return out, context.Cause(ctx)
	case errors.As(err, &exit):
		return out, &Error{tool, cmp.Or(strings.TrimPrefix(strings.TrimSpace(string(exit.Stderr)), "plugdeck: "), exit.Error())}
	case err != nil:
		return out, fmt.Errorf("run plugdeck: %w", err)
	}
	if err := json.Unmarshal(output, &out); err != nil {
		return out, fmt.Errorf("read the result of %s: %w", tool, err)
	}
	return out, nil
}
