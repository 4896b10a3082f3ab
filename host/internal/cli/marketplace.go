package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"plugdeck/host/internal/catalog"
	"plugdeck/host/internal/kernel"
	"plugdeck/host/internal/marketplace"
	"plugdeck/proto"
)

func (a *app) marketplace() *cobra.Command {
	return &cobra.Command{
		Use: "marketplace DIR", Short: "Write the manifests of a Claude Code marketplace, for a release", Hidden: true, Args: between(1, 1),
		RunE: a.withCatalog(func(_ context.Context, _ *kernel.Kernel, c *catalog.Catalog, args []string) error {
			return marketplace.Write(c, args[0])
		}),
	}
}

// prompt always succeeds, since Claude Code shows a failure as a raw error of the shell. The model passes the cause on instead.
func (a *app) prompt() *cobra.Command {
	return &cobra.Command{
		Use: "prompt NAME", Short: "Print a slash command's text, for the Claude Code plugin", Hidden: true, Args: between(1, 1),
		Run: func(command *cobra.Command, args []string) {
			if err := a.withCatalog(printPrompt)(command, args); err != nil {
				say("The command /plugdeck:%s cannot run. Tell me why and how to mend it, and do nothing else. The cause: %v", args[0], err)
			}
		},
	}
}

func printPrompt(ctx context.Context, k *kernel.Kernel, c *catalog.Catalog, args []string) error {
	prompt := c.Prompt(args[0])
	if prompt == nil {
		causes := []error{errors.New("no plugin that is working has this command")}
		for _, plugin := range c.Plugins {
			causes = append(causes, plugin.Usable())
		}
		return errors.Join(causes...)
	}
	call := &proto.Invocation_Prompt{Prompt: proto.NewPromptCall(prompt.Declared.GetName(), nil)}
	// A model reads the text, so the plugin has to treat this as a model's call.
	outcome, err := k.Invoke(ctx, c, prompt.Plugin, &proto.Invocation{Target: call}, kernel.Caller{Door: kernel.DoorMCP})
	if err == nil {
		fmt.Println(kernel.MaskedText(outcome.GetPrompt()))
	}
	return err
}
