package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"plugdeck/host/internal/catalog"
	"plugdeck/host/internal/kernel"
	"plugdeck/host/internal/marketplace"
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
			if err := a.run(printPrompt)(command, args); err != nil {
				say("The command /plugdeck:%s cannot run. Tell me why and how to mend it, and do nothing else. The cause: %v", args[0], err)
			}
		},
	}
}

// printPrompt works wherever the running server does, so it uses the last good configuration.
// The plugin's slash commands have no prefix, whatever the user has configured.
func printPrompt(ctx context.Context, k *kernel.Kernel, args []string) error {
	c, err := k.Load(ctx, kernel.Loading{UseLastGood: true})
	if err != nil {
		return err
	}
	at := slices.IndexFunc(c.Prompts, func(p *catalog.Prompt) bool {
		return p.Name == args[0] || p.Plugin.Config.BuiltIn && p.Declared.GetName() == args[0]
	})
	if at < 0 {
		return errors.Join(errors.New("no plugin that is working has this command"), whyIdle(c))
	}
	text, err := k.PromptText(ctx, c, c.Prompts[at], nil)
	if err == nil {
		fmt.Println(text)
	}
	return err
}

// whyIdle says why each plugin that is not working is not, and is nil if all are.
func whyIdle(c *catalog.Catalog) (causes error) {
	for _, plugin := range c.Plugins {
		causes = errors.Join(causes, plugin.Usable())
	}
	return causes
}
