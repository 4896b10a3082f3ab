package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"plugdeck/host/internal/config"
	"plugdeck/host/internal/hooks"
	"plugdeck/host/internal/kernel"
	"plugdeck/host/internal/register"
	"plugdeck/host/internal/terminal"
)

// runHook goes around cobra, since not even a wrong flag or a panic may fail a
// hook. It returns false only when help was asked for.
func runHook(ctx context.Context, args []string) (handled bool) {
	defer func() {
		if cause := recover(); cause != nil {
			warn(fmt.Errorf("the hook panicked: %v", cause))
			handled = true
		}
	}()
	flags := pflag.NewFlagSet("hook", pflag.ContinueOnError)
	flags.Usage = func() {}
	flags.ParseErrorsAllowlist.UnknownFlags = true
	configFlag, scope := flags.String("config", "", ""), flags.String("scope", "", "")
	if errors.Is(flags.Parse(args), pflag.ErrHelp) {
		return false
	}
	handleHook(ctx, *configFlag, *scope)
	return true
}

func handleHook(ctx context.Context, configFlag, scope string) {
	reading, cancel := context.WithTimeout(ctx, config.MaxHookTimeout)
	defer cancel()
	payload, err := terminal.ReadAll(reading, hooks.MaxPayload)
	var output hooks.Output
	if err != nil {
		err = fmt.Errorf("read the event: %w", err)
	} else {
		output, err = answerHook(ctx, configFlag, scope, []byte(payload))
	}
	if err != nil {
		warn(err)
		hooks.Record(err)
	}
	if !output.Empty() {
		_ = json.NewEncoder(os.Stdout).Encode(output) // A failed write cannot be reported to anyone.
	}
}

func answerHook(ctx context.Context, configFlag, scope string, payload []byte) (hooks.Output, error) {
	var moved string
	if scope == string(register.SharedScope) {
		// The variable names where the session began. The working directory follows the session's cd.
		match, err := register.Lookup(cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), "."))
		if err != nil {
			return hooks.Idle(payload, err), err
		}
		if match == nil {
			return hooks.Output{}, nil
		}
		if configFlag = match.Config; match.RenamedTo != "" {
			moved = fmt.Sprintf("plugdeck's hooks followed this project from %s. For its tools, run plugdeck register in %s.",
				match.Path, match.RenamedTo)
		}
	}
	k, err := kernel.Open(configFlag, os.Stderr)
	if err != nil {
		return hooks.Idle(payload, err), err
	}
	defer k.Supervisor.Stop() // the user need not wait for the plugins to exit
	return hooks.Run(ctx, k, hooks.Request{Scope: scope, Payload: payload, Notice: moved})
}

// hookHelp runs only when a flag comes before the command's name.
func hookHelp() *cobra.Command {
	command := &cobra.Command{
		Use: "hook", Short: "Handle the Claude Code hook event on standard input",
		Run: func(command *cobra.Command, _ []string) {
			handleHook(command.Context(), command.Flag("config").Value.String(), command.Flag("scope").Value.String())
		},
	}
	command.Flags().String("scope", "", "the `scope` that this hook is registered in, so that two scopes act once")
	return command
}

func (a *app) job() *cobra.Command {
	return &cobra.Command{
		Use: "job PLUGIN NAME DIR", Short: "Serve a job, as the host's detached process", Hidden: true, Args: between(3, 3),
		RunE: a.run(func(ctx context.Context, k *kernel.Kernel, args []string) error {
			return k.At(args[2]).ServeJob(ctx, args[0], args[1])
		}),
	}
}
