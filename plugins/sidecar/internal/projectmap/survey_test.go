package projectmap_test

import (
	"strings"
	"testing"

	"plugdeck/plugins/sidecar/internal/manifest"
	"plugdeck/plugins/sidecar/internal/projectmap"
	"plugdeck/plugins/sidecar/internal/repo"
	"plugdeck/plugins/sidecar/internal/sample"
)

// body returns about that many kilobytes of statements, which declare nothing.
func body(kilobytes int) string {
	return strings.Repeat("    step(1, 2, 3, 4, 5, 6, 7, 8)\n", 32*kilobytes)
}

func TestTheMapOfASmallProject(t *testing.T) {
	for name, c := range map[string]struct {
		files, want, unwanted []string
	}{
		"the root's package is the core, beside a larger one": {
			files: []string{
				"go.mod", "module wire\n", "README.md", "# Wire\n\nA client for the wire.\n\n```go\nwire.Dial(a)\nwire.Dial(b)\n```\n",
				"wire.go", "package wire\n\ntype Link struct{}\n\nfunc Dial() {\n" + body(1) + "}\n\nfunc MaxWait() {\n" + body(1) + "}\n",
				"send.go", "package wire\n\nfunc (l *Link) Send() {\n" + body(20) + "}\n",
				"queue/queue.go", "package queue\n\nfunc RunQueue(l wire.Link) {\nwire.Dial()\nwire.MaxWait()\n" + body(30) + "}\n",
			},
			want:     []string{"— A client for the wire.\n", "- `./` — The project's main package. Defines Link, Dial and MaxWait.\n"},
			unwanted: []string{"Most of"},
		},
		"what holds the code goes before a helper that all use": {
			files: []string{
				"src/ui/style.rs", "pub fn border_style() {}\n",
				"src/ui/diff.rs", "pub(super) fn render_diff() {\nborder_style();\n" + body(8) + "}\n",
				"src/ui/draw.rs", "impl App {\nfn draw() {\nrender_diff(border_style());\n}\n}\n",
				"src/app/mod.rs", "pub struct App {}\npub enum InputMode {}\n",
				"src/app/keys.rs", "impl App {\nfn press(m: InputMode) {\nborder_style();\n" + body(8) + "}\n}\n",
			},
			want: []string{"`src/app/` — Defines App and InputMode.", "`src/ui/` — Defines render_diff and border_style."},
		},
		"a folder of folders names them, and a side package has one row": {
			files: []string{
				"package.json", "{}", "src/server.ts", "new SafeURL(new Pool())\n",
				"src/db/pool.ts", "export class Pool {\nrun() {\n" + body(20) + "}\n}\n",
				"src/utils/url.ts", "export class SafeURL {\nparse() {\n" + body(18) + "}\n}\n",
				"web/package.json", "{}", "web/Home.tsx", "export function Home() {\nLockIcon()\n" + body(3) + "}\n",
				"web/icons/LockIcon.tsx", "export function LockIcon() {\n" + body(1) + "}\n",
			},
			want: []string{
				"`src/` — Most of the project's code, with the entry point server.ts. Its largest parts are db/ and utils/.", "`src/utils/`", "`web/`",
			},
			unwanted: []string{"icons"},
		},
		"projects with their own locks share a row, and start nothing": {
			files: []string{
				"mix.exs", "", "lib/shop.ex", "defmodule Shop do\n" + body(4),
				"priv/dev/a/go.mod", "module a\n", "priv/dev/a/go.sum", "", "priv/dev/a/main.go", "package main\n",
				"priv/dev/b/mix.exs", "", "priv/dev/b/mix.lock", "", "priv/dev/b/lib/b.ex", "defmodule Bee do\n",
				"priv/dev/c/pyproject.toml", "", "priv/dev/c/uv.lock", "", "priv/dev/c/c.py", "",
				"apps/a/mix.exs", "", "apps/a/a.ex", "defmodule Mail do\n", "apps/b/mix.exs", "", "apps/b/b.ex", "defmodule Jobs do\nMail\n",
				"apps/c/mix.exs", "", "apps/c/c.ex", "defmodule Site do\nJobs\n",
			},
			want:     []string{"`priv/dev/` — 3 projects that are built separately", "`apps/a/`", "`apps/b/`"},
			unwanted: []string{"priv/dev/a", "priv/dev/b", "Entry Points"},
		},
		"a module beside a folder describes it, and a part's comment does not": {
			files: []string{
				"lib/cart.ex", "defmodule Shop.Cart do\n  @moduledoc \"\"\"\n  Keeps what a customer will buy.\n  \"\"\"\nend\n",
				"lib/cart/item.ex", "defmodule Shop.Cart.Item do\n  def unit_price, do: 0\nend\n",
				"lib/pay/card.ex", "defmodule Shop.Pay.Card do\n  def start_link, do: 0\nend\n", "lib/run.ex", "Card.start_link()\n",
				"remote/mod.rs", "/// The client of one host only.\npub mod host;\n", "remote/host.rs", "pub struct Host {}\n",
			},
			want: []string{"`lib/cart/` — Keeps what a customer will buy.\n", "`lib/pay/` — Defines Card.\n", "`remote/` — Defines Host.\n"},
		},
		"text about the text describes nothing": {
			files: []string{
				"README.md", "<p><img src=a><!-- </a> stays on the line of the <img> for a good reason --></p>\n\nA tool for making lists.\n",
				"echo/pyproject.toml", "[project]\ndescription = \"Add your description here\"\n", "echo/echo.py", "class Echo: pass\n",
				"queue/a.go", "", "queue/README.md", "# Queue\n\nThis doc covers the usage of the queue.\n\n" + strings.Repeat("- [Part](#part)\n", 30) +
					"\n## Overview\n\nThe queue keeps messages until they are read.\n",
			},
			want:     []string{"— A tool for making lists.\n", "`echo/` — A package in Python that defines Echo.", "`queue/` — The queue keeps messages"},
			unwanted: []string{"description"},
		},
		"the project's sentence is said once, and a short one is added to": {
			files: []string{
				"pyproject.toml", "[project]\ndescription = \"Farm runs stacks on many hosts\"\n",
				"farm/__init__.py", `"""Farm runs stacks on many hosts."""`, "farm/runner.py", "class Runner: pass\n",
				"farm/web/__init__.py", `"""Web routes."""`, "farm/web/stack_page.py", "class StackPage: pass\n",
			},
			want: []string{"`farm/` — Defines Runner.", "`farm/web/` — Web routes. Defines StackPage."},
		},
		"scripts below pages leave them documents": {
			files: []string{
				"README.md", "A tool for making lists.\n",
				"docs/a.md", "# Start\n" + body(1), "docs/b.md", "# Hosts\n" + body(1), "docs/c.md", "# Stacks\n" + body(1),
				"docs/video/record.py", "def slow_type():\n" + body(2), "docs/video/run.py", "slow_type()\n",
			},
			want:     []string{"`docs/` — Documents such as"},
			unwanted: []string{"slow_type", "video"},
		},
		"the manifest of a minor language does not speak for the project": {
			files: []string{
				"go.mod", "module view\n", "app/a.go", "", "package.json", `{"description": "The plugin for one editor"}`,
				"README.md", "# View\n\nA terminal program for reading diffs.\n",
			},
			want: []string{"> go-module — A terminal program for reading diffs.\n"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			project := sample.New(t)
			project.Write(c.files...)
			tree, err := repo.Open(t.Context(), project.Root)
			if err != nil {
				t.Fatal(err)
			}
			defer tree.Close()
			text := projectmap.Survey(t.Context(), tree, manifest.Load(tree), ".claude", 0, 50).Render(projectmap.Stamp{})
			for _, part := range c.want {
				if !strings.Contains(text, part) {
					t.Errorf("%q is not in:\n%s", part, text)
				}
			}
			for _, part := range c.unwanted {
				if strings.Contains(text, part) {
					t.Errorf("%q is in:\n%s", part, text)
				}
			}
		})
	}
}
