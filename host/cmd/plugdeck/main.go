// Command plugdeck is the host: one MCP server for Claude Code, made of plugins.
package main

import (
	"os"

	"plugdeck/host/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
