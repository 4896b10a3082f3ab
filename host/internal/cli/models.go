package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"plugdeck/host/internal/config"
	"plugdeck/host/internal/kernel"
	"plugdeck/host/internal/models"
	"plugdeck/host/internal/terminal"
)

func (a *app) withModels(do func(context.Context, *models.Service, config.Models, []string) error) func(*cobra.Command, []string) error {
	return a.run(func(ctx context.Context, k *kernel.Kernel, args []string) error {
		cfg, err := k.Config()
		if err != nil {
			return err
		}
		return do(ctx, k.Models(cfg), cfg.Models, args)
	})
}

func (a *app) key() *cobra.Command {
	return group("key", "Save, list and check the keys of model providers",
		&cobra.Command{
			Use: "set PROVIDER", Short: "Save a key, typed at a prompt or read from standard input", RunE: a.withModels(setKey),
			Args: func(command *cobra.Command, args []string) error {
				if len(args) > 1 {
					return errors.New("a key is never an argument, since arguments show in ps and in your shell's history: run plugdeck key set PROVIDER")
				}
				return between(1, 1)(command, args)
			},
		},
		&cobra.Command{Use: "remove PROVIDER", Short: "Forget a saved key", Args: between(1, 1), RunE: a.withModels(removeKey)},
		&cobra.Command{
			Use: "list", Short: "List the providers, and where each one's key comes from", Args: between(0, 0), RunE: a.withModels(listKeys),
		},
		&cobra.Command{
			Use: "check PROVIDER", Short: "Ask a provider whether it takes the key", Args: between(1, 1), RunE: a.withModels(checkKey),
		},
	)
}

func setKey(ctx context.Context, service *models.Service, _ config.Models, args []string) error {
	provider, err := service.Provider(args[0])
	if err != nil {
		return err
	}
	key, err := terminal.ReadSecret(ctx, "Key for "+provider.Name+" (not shown): ")
	if err != nil {
		return err
	}
	if err := service.SaveKey(ctx, provider.Name, key); err != nil {
		return err
	}
	wrote(false, service.KeyFile(), "the key of "+provider.Name)
	if strings.HasPrefix(provider.Detail, "key from ") {
		say("While it is set, the %s comes first.", provider.Detail)
	}
	return nil
}

func removeKey(ctx context.Context, service *models.Service, _ config.Models, args []string) error {
	removed, err := service.RemoveKey(ctx, args[0])
	if err == nil && !removed {
		return fmt.Errorf("no key is saved for %s", args[0])
	} else if err == nil {
		wrote(false, service.KeyFile(), "without the key of "+args[0])
	}
	return err
}

func listKeys(_ context.Context, service *models.Service, _ config.Models, _ []string) error {
	providers, err := service.Providers()
	if err != nil {
		return err
	}
	rows := [][]string{{"PROVIDER", "MODEL", "CHEAP MODEL", "KEY"}}
	for _, p := range providers {
		rows = append(rows, []string{p.Name, p.Model, p.CheapModel, p.Detail})
	}
	return printTable(rows)
}

func checkKey(ctx context.Context, service *models.Service, _ config.Models, args []string) error {
	if err := service.Check(ctx, args[0]); err != nil {
		return err
	}
	provider, err := service.Provider(args[0])
	if provider.IsProgram() {
		say("%s is ready: %s.", provider.Name, provider.Detail)
	} else if err == nil {
		say("%s listed its models, so it can be reached with this key.", args[0])
	}
	return err
}

func (a *app) usage() *cobra.Command {
	command := &cobra.Command{Use: "usage", Short: "Show tokens and cost by day, plugin and model", Args: between(0, 0)}
	asJSON := jsonFlag(command)
	days := command.Flags().Uint16("days", 30, "how many days to show, today included")
	command.RunE = a.withModels(func(ctx context.Context, service *models.Service, limits config.Models, _ []string) error {
		used, err := service.Usage(ctx, int(*days))
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(map[string][]models.Row{"usage": used})
		}
		if len(used) == 0 {
			say("No model was called in the last %d days.", *days)
			return nil
		}
		rows := [][]string{{"DAY", "PLUGIN", "MODEL", "CALLS", "TOKENS IN", "TOKENS OUT", "COST"}}
		for _, row := range used {
			rows = append(rows, []string{
				row.Day, row.Plugin, row.Model,
				humanize.Comma(row.Calls), humanize.Comma(row.InputTokens), humanize.Comma(row.OutputTokens), row.Cost(),
			})
		}
		if err := printTable(rows); err != nil {
			return err
		}
		say("\nDaily limits: $%g, and %s tokens where the price is unknown.", limits.DailyLimitUSD, humanize.Comma(limits.DailyLimitTokens))
		return nil
	})
	return command
}
