package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"

	"github.com/spf13/cobra"

	"plugdeck/host/internal/catalog"
	"plugdeck/host/internal/dashboard"
	"plugdeck/host/internal/hooks"
	"plugdeck/host/internal/kernel"
	"plugdeck/host/internal/mcpserver"
	"plugdeck/host/internal/register"
	"plugdeck/host/internal/web"
)

const anyPort = "127.0.0.1:0"

func (a *app) serve() *cobra.Command {
	var address string
	command := &cobra.Command{
		Use: "serve", Short: "Serve MCP over stdio, or over HTTP with the dashboard", Args: between(0, 0),
		RunE: a.run(func(ctx context.Context, k *kernel.Kernel, _ []string) error {
			if address != "" {
				return serveHTTP(ctx, k, address, false)
			}
			live, err := k.Start(ctx)
			if err != nil {
				return err
			}
			server := mcpserver.New(live)
			live.OnChange(func(c *catalog.Catalog) {
				if err := register.Widen(ctx, k, c); err != nil {
					k.Log.Error("the hooks lack events that the plugins want: run plugdeck register", "error", err)
				}
			})
			go live.Watch(ctx)
			defer hooks.Listen(ctx, live)()
			return server.ServeStdio(ctx, os.Stdin, os.Stdout)
		}),
	}
	command.Flags().StringVar(&address, "http", "", "listen on this loopback `address`; port 0 picks a free one")
	return command
}

func (a *app) dashboard() *cobra.Command {
	var address string
	command := &cobra.Command{
		Use: "dashboard", Short: "Open the dashboard in a browser", Args: between(0, 0),
		RunE: a.run(func(ctx context.Context, k *kernel.Kernel, _ []string) error {
			return serveHTTP(ctx, k, address, true)
		}),
	}
	command.Flags().StringVar(&address, "http", anyPort, "listen on this loopback `address`")
	return command
}

func serveHTTP(ctx context.Context, k *kernel.Kernel, address string, browse bool) error {
	server, err := web.Listen(address, os.Getenv("PLUGDECK_HTTP_TOKEN"))
	if err != nil {
		return err
	}
	live, err := k.Start(ctx)
	if err != nil {
		return err
	}
	mcp := mcpserver.New(live).Handler()
	go live.Watch(ctx)
	fmt.Println(server.URL())
	fmt.Fprintf(os.Stderr, "\nThat is the dashboard for %s. Ctrl-C stops it.\n"+
		"If Claude Code does not have plugdeck yet, run plugdeck setup in your project, or connect it to this server:\n"+
		"  claude mcp add --transport http plugdeck-http %s/mcp --header \"Authorization: Bearer %s\"\n",
		k.Project, server.Origin(), server.Token())
	if browse {
		if err := openBrowser(server.Ticket()); err != nil {
			warn(fmt.Errorf("no browser could be opened, so open the address yourself: %w", err))
		}
	}
	return server.Serve(ctx, mcp, dashboard.New(live))
}

func openBrowser(url string) error {
	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	}
	browser := exec.Command(opener, url)
	if err := browser.Start(); err != nil {
		return err
	}
	go func() { _ = browser.Wait() }()
	return nil
}
