// Package cli is the command line: the host's own commands, and those that are
// made from the plugins' manifests.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"plugdeck/host/internal/catalog"
	"plugdeck/host/internal/kernel"
	"plugdeck/host/internal/terminal"
	"plugdeck/internal/columns"
	"plugdeck/internal/rawjson"
	"plugdeck/proto"
	"plugdeck/sdk/mask"
)

// app is one run of the command line.
type app struct {
	root       *cobra.Command
	configFlag string
	terminal   terminal.Terminal
	opened     *kernel.Kernel
}

// exitStatus is an error that sets the exit status and prints nothing.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Main runs the command line and returns the exit status. That is never 2,
// which from a hook would block the user.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if len(args) > 0 && args[0] == "hook" && runHook(ctx, args[1:]) {
		return 0
	}
	// A reader that leaves early, as head does, must not kill a command between two of its changes. Printing fails instead.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	a := newApp()
	a.root.SetArgs(args)
	err := a.addPluginCommands(ctx, args)
	if err == nil {
		err = a.root.ExecuteContext(ctx)
	}
	a.terminal.Clear()
	var status exitStatus
	if err != nil && !errors.As(err, &status) && !isClosedOutput(err) {
		warn(err)
		status = 1
	}
	if a.opened != nil {
		a.opened.Close()
	}
	return int(status)
}

// isClosedOutput reports whether err says only that nobody reads standard output any more.
func isClosedOutput(err error) bool {
	failure, isWrite := errors.AsType[*fs.PathError](err)
	return isWrite && failure.Path == os.Stdout.Name() && errors.Is(failure, syscall.EPIPE)
}

func newApp() *app {
	a := &app{}
	a.root = &cobra.Command{
		Use: "plugdeck", Short: "One MCP server for Claude Code, made of plugins",
		Long: "One MCP server for Claude Code, made of plugins.\nTo begin, run plugdeck setup in a project. " +
			"With no command, it says how the project stands.",
		Version: kernel.Version, SilenceErrors: true, SilenceUsage: true,
	}
	a.root.RunE = a.run(a.showStatus)
	a.root.PersistentFlags().StringVar(&a.configFlag, "config", "", "use this configuration `file` for the user's")
	a.root.PersistentFlags().BoolVarP(&a.terminal.Yes, "yes", "y", false, "answer yes to every confirmation")
	a.root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w: see %s --help", err, command.CommandPath())
	})
	a.root.AddGroup(&cobra.Group{ID: "host", Title: "Commands:"})
	a.root.SetHelpCommandGroupID("host")
	a.root.SetCompletionCommandGroupID("host")
	for _, command := range []*cobra.Command{
		a.serve(), a.dashboard(), a.setup(), a.register(), a.unregister(), hookHelp(), a.job(), a.tools(), a.call(),
		a.plugin(), a.key(), a.usage(), a.doctor(), a.marketplace(), a.prompt(), version(),
	} {
		command.GroupID = "host"
		a.root.AddCommand(command)
	}
	a.root.InitDefaultHelpCmd()
	a.root.InitDefaultCompletionCmd()
	if completion, _, err := a.root.Find([]string{"completion"}); err == nil {
		completion.RunE = helpOrRefuse // Otherwise a misspelt shell name prints help, which the shell would run.
	}
	return a
}

// action is the body of a command.
type action func(ctx context.Context, k *kernel.Kernel, args []string) error

func (a *app) run(do action) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		k, err := a.kernel()
		if err != nil {
			return err
		}
		return do(command.Context(), k, args)
	}
}

// withCatalog is like run, but first loads the catalog and fails on a broken configuration.
func (a *app) withCatalog(do func(context.Context, *kernel.Kernel, *catalog.Catalog, []string) error) func(*cobra.Command, []string) error {
	return a.run(func(ctx context.Context, k *kernel.Kernel, args []string) error {
		c, err := k.Load(ctx, kernel.Loading{})
		if err != nil {
			return err
		}
		return do(ctx, k, c, args)
	})
}

func (a *app) kernel() (_ *kernel.Kernel, err error) {
	if a.opened == nil {
		a.opened, err = kernel.Open(a.configFlag, os.Stderr)
	}
	return a.opened, err
}

// group makes a command that only holds others.
func group(name, summary string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{
		Use: name, Short: summary, Args: cobra.ArbitraryArgs,
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE:               helpOrRefuse,
	}
	parent.AddCommand(commands...)
	return parent
}

func helpOrRefuse(command *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("unknown command %q: see %s --help", args[0], command.CommandPath())
	}
	return command.Help()
}

// between is cobra.RangeArgs, with an error that shows the usage.
func between(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("usage: %s", command.UseLine())
		}
		return nil
	}
}

func jsonFlag(command *cobra.Command) *bool {
	return command.Flags().Bool("json", false, "print JSON, for scripts")
}

func printJSON(value any) error {
	_, err := os.Stdout.Write(rawjson.Encode("  ", value))
	return err
}

// printTable prints aligned columns under the first row.
func printTable(rows [][]string) error {
	for _, row := range rows {
		for i, cell := range row {
			row[i] = terminal.Harmless(cell)
		}
	}
	header, body, _ := strings.Cut(strings.Join(columns.Align(rows), "\n")+"\n", "\n")
	_, err := fmt.Print(terminal.Styled("dim", header), "\n", body)
	return err
}

// say prints a line that may hold text from a plugin or a file.
func say(format string, args ...any) {
	fmt.Println(terminal.Harmless(mask.Text(fmt.Sprintf(format, args...))))
}

func warn(problems ...error) {
	for _, problem := range problems {
		fmt.Fprintln(os.Stderr, "plugdeck:", terminal.Harmless(mask.Text(problem.Error())))
	}
}

func version() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: between(0, 0),
		Run: func(*cobra.Command, []string) {
			say("plugdeck %s (plugin protocol %d, %s/%s)", kernel.Version, proto.Version, runtime.GOOS, runtime.GOARCH)
		},
	}
}
