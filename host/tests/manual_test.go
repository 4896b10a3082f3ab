package tests

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"plugdeck/host/internal/rig"
)

// manual returns the README and every page of docs, by path from the root.
func manual(t *testing.T) map[string]string {
	t.Parallel()
	pages := map[string]string{}
	paths, _ := filepath.Glob(rig.Source() + "/docs/*.md")
	for _, path := range append(paths, rig.Source()+"/README.md", rig.Source()+"/CONTRIBUTING.md", rig.Source()+"/CHANGELOG.md") {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[strings.TrimPrefix(path, rig.Source()+"/")] = string(content)
	}
	return pages
}

func matches(pattern, text string) []string {
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func section(page, heading string) string {
	_, rest, _ := strings.Cut(page, "\n## "+heading+"\n")
	text, _, _ := strings.Cut(rest, "\n## ")
	return text
}

func TestEachPluginsPageHasTheSameFormAndItsTools(t *testing.T) {
	pages, m := manual(t), rig.New(t)
	tools := gjson.Get(m.Must("tools", "--json"), "tools")
	for _, plugin := range gjson.Get(m.Must("plugin", "list", "--json"), "plugins.#.name").Array() {
		page := pages["docs/"+plugin.Str+".md"]
		want := []string{"What it does", "Tools", "Commands", "Options", "How it works", "What it stores", "Limits", "Performance"}
		if got := matches(`(?m)^## (.*)`, regexp.MustCompile("(?s)```.*?```").ReplaceAllString(page, "")); !slices.Equal(got, want) {
			t.Errorf("the page of %s has the sections %q", plugin, got)
		}
		table, _, _ := strings.Cut(section(page, "Tools"), "\n###")
		documented := matches("(?m)^\\| `(\\w+)`", table)
		for _, tool := range tools.Get(`#(plugin=="` + plugin.Str + `")#`).Array() {
			name := tool.Get("name").Str
			if !tool.Get("people_only").Bool() && !slices.Contains(documented, name) {
				t.Errorf("the page of %s does not list %s", plugin, name)
			}
			documented = slices.DeleteFunc(documented, func(other string) bool { return other == name })
			for _, argument := range tool.Get("inputSchema.properties.@keys").Array() {
				if !tool.Get("people_only").Bool() && !strings.Contains(page, "`"+argument.Str) {
					t.Errorf("the page of %s does not mention the argument %s of %s", plugin, argument, name)
				}
			}
		}
		if len(documented) > 0 {
			t.Errorf("the page of %s lists %q, which it lacks", plugin, documented)
		}
		for _, command := range subcommands(m, plugin.Str) {
			if !strings.Contains(page, "plugdeck "+plugin.Str+" "+command) {
				t.Errorf("the page of %s lacks the command %s", plugin, command)
			}
		}
	}
}

func subcommands(m *rig.Machine, path ...string) []string {
	return matches(`(?m)^([a-z-]+)\t`, m.Must(append(append([]string{"__complete"}, path...), "")...))
}

func TestEveryCommandOfTheHostIsDocumented(t *testing.T) {
	pages, m := manual(t), rig.New(t)
	for _, parent := range [][]string{nil, {"plugin"}, {"key"}} {
		commands := subcommands(m, parent...)
		if len(commands) == 0 {
			t.Fatalf("%v has no commands", parent)
		}
		for _, command := range commands {
			line := strings.Join(append([]string{"plugdeck"}, append(parent, command)...), " ")
			if command != "help" && pages["docs/"+command+".md"] == "" && !strings.Contains(pages["docs/commands.md"], "`"+line) {
				t.Errorf("%s is not documented", line)
			}
		}
	}
}

func TestEveryConfigurationExampleIsValid(t *testing.T) {
	pages, m := manual(t), rig.New(t)
	examples := 0
	pages["configs/examples"] = "```yaml\nplugins:" + strings.SplitN(m.Read(rig.Source()+"/configs/examples/config.yaml"), "plugins:", 2)[1] + "```"
	for path, page := range pages {
		for _, example := range matches("(?s)```yaml\n((?:plugins|models):.*?)```", page) {
			m.Configure("%s", example)
			if result := m.Run("", "tools"); result.Status != 0 || result.Stderr != "" {
				t.Errorf("an example in %s: %s", path, result.Stderr)
			}
			examples++
		}
	}
	if examples < 5 {
		t.Errorf("only %d examples were found", examples)
	}
}

func TestEveryLinkLeadsSomewhereAndTheREADMELinksEveryPage(t *testing.T) {
	pages := manual(t)
	for path, page := range pages {
		if strings.HasPrefix(path, "docs/") && !strings.Contains(pages["README.md"], "("+path+")") {
			t.Errorf("the README does not link %s", path)
		}
		for _, link := range matches(`\]\(([^):]+)\)`, regexp.MustCompile("(?s)```.*?```|`[^`]*`").ReplaceAllString(page, "")) {
			file, anchor, _ := strings.Cut(link, "#")
			target := path
			if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
			}
			_, err := os.Stat(filepath.Join(rig.Source(), target))
			if err != nil || anchor != "" && !slices.ContainsFunc(matches(`(?m)^#+ (.*)`, pages[target]), func(heading string) bool {
				return strings.ReplaceAll(strings.ToLower(strings.ReplaceAll(heading, "'", "")), " ", "-") == anchor
			}) {
				t.Errorf("%s links to %s, which is not there", path, link)
			}
		}
	}
}
