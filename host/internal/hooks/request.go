package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/pflag"

	"plugdeck/host/internal/forward"
	"plugdeck/host/internal/kernel"
	"plugdeck/host/internal/register"
	"plugdeck/sdk/claude"
)

// Request is one run of the hook command.
type Request struct {
	// Scope is the one that this hook was registered in, and Config the file that --config names.
	Scope, Config string
	// Payload is what Claude Code wrote to standard input.
	Payload []byte
	// alone says that this process answers by itself, without trying the window's host.
	alone bool
	// again says that the window's host got the event and died, so only repeatable hooks may run.
	again bool
	// notice, if not empty, is told to the user once in the session.
	notice string
	// live is the running host that answers, if one does.
	live *kernel.Live
}

// ParseFlags reads the arguments of the hook command. A wrong one is passed over, since it must not fail the hook.
func ParseFlags(args []string) (request Request, wantsHelp bool) {
	flags := pflag.NewFlagSet("hook", pflag.ContinueOnError)
	flags.Usage = func() {}
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.StringVar(&request.Config, "config", "", "")
	flags.StringVar(&request.Scope, "scope", "", "")
	flags.BoolVar(&request.alone, forward.FlagAlone, false, "")
	flags.BoolVar(&request.again, forward.FlagAgain, false, "")
	err := flags.Parse(args)
	return request, errors.Is(err, pflag.ErrHelp)
}

// Answer handles one event, through the window's host if it has one, and returns what to print.
func Answer(ctx context.Context, request Request) []byte {
	mayForward := request.Scope != "" && !request.alone && !request.again
	if executable, err := os.Executable(); err == nil && mayForward {
		output, err := forward.Send(executable, []string{"--scope", request.Scope, "--config", request.Config}, request.Payload)
		if err == nil {
			return output
		}
		request.again = errors.Is(err, forward.ErrLost)
	}
	request, registered, err := request.lookUp()
	if err == nil && !registered {
		return nil
	}
	var k *kernel.Kernel
	if err == nil {
		k, err = kernel.Open(request.Config, os.Stderr)
	}
	if err != nil {
		return Finish(Idle(request.Payload, err), err)
	}
	defer k.Supervisor.Stop() // The user need not wait for the plugins to exit.
	return Finish(run(ctx, k, request))
}

// lookUp reports whether a hook acts in this project, and gives the request the project's configuration.
// The hooks of the local scope are in the user's settings, so the client runs them in every project.
func (r Request) lookUp() (_ Request, registered bool, err error) {
	if r.Scope == forward.AnyScope {
		r.Scope = string(register.SharedScope)
		if register.HasUserHooks() {
			r.Scope = string(claude.User)
		}
	}
	if r.Scope != string(register.SharedScope) {
		return r, true, nil
	}
	// The variable names where the session began. The working directory follows the session's cd.
	match, err := register.Lookup(cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), "."))
	if match == nil {
		return r, false, err
	}
	r.Config = match.Config
	if match.RenamedTo != "" {
		r.notice = fmt.Sprintf("plugdeck's hooks followed this project from %s. For its tools, run plugdeck register in %s.",
			match.Path, match.RenamedTo)
	}
	return r, true, nil
}

// Finish logs what went wrong in a hook, and returns its output as the client reads it.
func Finish(output Output, failure error) []byte {
	if failure != nil {
		fmt.Fprintln(os.Stderr, "plugdeck:", clean(failure.Error()))
		Record(failure)
	}
	if output.Empty() {
		return nil
	}
	encoded, _ := json.Marshal(output) // Its fields were all decoded from JSON, or are text.
	return append(encoded, '\n')
}
