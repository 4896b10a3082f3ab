package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"plugdeck/host/internal/config"
	"plugdeck/host/internal/forward"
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
	request, wantsHelp := hooks.ParseFlags(args)
	if !wantsHelp {
		handleHook(ctx, request)
	}
	return !wantsHelp
}

func handleHook(ctx context.Context, request hooks.Request) {
	reading, cancel := context.WithTimeout(ctx, config.MaxHookTimeout)
	defer cancel()
	payload, err := terminal.ReadAll(reading, forward.MaxPayload)
	if err != nil {
		hooks.Finish(hooks.Output{}, fmt.Errorf("read the event: %w", err))
		return
	}
	request.Payload = []byte(payload)
	_, _ = os.Stdout.Write(hooks.Answer(ctx, request)) // A failed write cannot be reported to anyone.
}

// hookHelp runs only when a flag comes before the command's name.
func hookHelp() *cobra.Command {
	command := &cobra.Command{
		Use: "hook", Short: "Handle the Claude Code hook event on standard input",
		Run: func(command *cobra.Command, _ []string) {
			handleHook(command.Context(), hooks.Request{Config: command.Flag("config").Value.String(), Scope: command.Flag("scope").Value.String()})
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
