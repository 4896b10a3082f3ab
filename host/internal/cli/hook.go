package cli

import (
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
	k, err := kernel.Open(configFlag, os.Stderr)
	if err != nil {
		warn(err)
		return
	}
	defer k.Supervisor.Stop() // the user need not wait for the plugins to exit
	reading, cancel := context.WithTimeout(ctx, config.MaxHookTimeout)
	defer cancel()
	var output hooks.Output
	payload, err := terminal.ReadAll(reading, hooks.MaxPayload)
	if err != nil {
		err = fmt.Errorf("read the event: %w", err)
	} else {
		output, err = hooks.Run(ctx, k, scope, []byte(payload))
	}
	if err != nil {
		warn(err)
		hooks.Record(k, err)
	}
	if !output.Empty() {
		_ = json.NewEncoder(os.Stdout).Encode(output) // nobody is left to tell
	}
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
