package cli

import (
	"context"
	"encoding/json"
	"os"

	"github.com/spf13/cobra"

	"plugdeck/host/internal/catalog"
	"plugdeck/host/internal/kernel"
	"plugdeck/host/internal/terminal"
)

type listedTool struct {
	Name        string          `json:"name"`
	Plugin      string          `json:"plugin"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema"`
	ReadOnly    bool            `json:"read_only"`
	AlwaysLoad  bool            `json:"always_load"`
	PeopleOnly  bool            `json:"people_only"`
}

func (a *app) tools() *cobra.Command {
	command := &cobra.Command{Use: "tools", Short: "List the tools of all plugins", Args: between(0, 0)}
	asJSON := jsonFlag(command)
	command.RunE = a.withCatalog(func(_ context.Context, _ *kernel.Kernel, c *catalog.Catalog, _ []string) error {
		warn(c.Problems...)
		listed, rows := []listedTool{}, [][]string{{"TOOL", "PLUGIN", "DOES"}}
		for _, tool := range c.Tools {
			d, summary := tool.Declared, tool.Summary()
			if d.GetPeopleOnly() {
				summary += " (people only)"
			}
			listed = append(listed, listedTool{
				tool.Name, tool.Plugin.Name, d.GetDescription(), d.GetInputSchema(), d.GetReadOnly(), tool.AlwaysLoad, d.GetPeopleOnly(),
			})
			rows = append(rows, []string{tool.Name, tool.Plugin.Name, summary})
		}
		if *asJSON {
			return printJSON(map[string][]listedTool{"tools": listed})
		}
		return printTable(rows)
	})
	return command
}

func (a *app) call() *cobra.Command {
	return &cobra.Command{
		Use: "call TOOL [JSON]", Short: "Call one tool and print its result as JSON", Args: between(1, 2),
		Long:              "Call one tool and print its result as JSON. With - for JSON, the input is read from standard input.",
		Example:           `  plugdeck call docs_search '{"query": "retry policy"}'`,
		ValidArgsFunction: a.complete(toolNames),
		RunE: a.run(func(ctx context.Context, k *kernel.Kernel, args []string) error {
			c, err := k.LoadFor(ctx, func(c *catalog.Catalog) bool { _, err := c.Tool(args[0]); return err == nil })
			if err != nil {
				return err
			}
			tool, err := c.Tool(args[0])
			if err != nil {
				return err
			}
			input := append(args, "")[1]
			if input == "-" {
				if input, err = terminal.ReadAll(ctx, catalog.MaxInput); err != nil {
					return err
				}
			}
			_, err = a.runTool(ctx, k, c, tool, []byte(input), false)
			return err
		}),
	}
}

// runTool prints a tool's result, and returns the exit status that the tool asks for.
func (a *app) runTool(
	ctx context.Context, k *kernel.Kernel, c *catalog.Catalog, tool *catalog.Tool, input []byte, asText bool,
) (exitStatus, error) {
	caller := a.terminal.Caller()
	caller.WantText = asText
	result, err := k.CallTool(ctx, c, tool, input, caller)
	a.terminal.Clear()
	if err != nil {
		return 0, err
	}
	status := exitStatus(result.GetExitStatus())
	if asText && len(result.GetText()) > 0 {
		return status, terminal.Print(os.Stdout, result.GetText())
	}
	return status, printJSON(json.RawMessage(result.GetJson()))
}

func toolNames(c *catalog.Catalog) (names []string) {
	for _, tool := range c.Tools {
		names = append(names, tool.Name)
	}
	return names
}

// complete offers names from the catalog for a command's first argument.
func (a *app) complete(names func(*catalog.Catalog) []string) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if k, err := a.kernel(); err == nil && len(args) == 0 {
			if c, err := k.Load(command.Context(), kernel.Loading{SkipSlow: true}); err == nil {
				return names(c), cobra.ShellCompDirectiveNoFileComp
			}
		}
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
}
