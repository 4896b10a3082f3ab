package checks

import (
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/repo"
	"plugdeck/sdk/claude"
)

var (
	projectVariable = lazy.Regexp(`^\$\{?CLAUDE_PROJECT_DIR\}?/`)
	commandWord     = lazy.Regexp(`(?:"[^"]*"|'[^']*'|[^\s"';])+`)
	interpreter     = lazy.Set("bash sh zsh node python python3 bun deno tsx npx uv uvx run ruby perl pwsh env exec")
)

// hooks reports hooks whose script is in the project no more.
func (c *checker) hooks() {
	for _, name := range []string{"settings.json", "settings.local.json"} {
		name = path.Join(c.ClaudeDir, name)
		source, err := c.Tree.Read(name)
		if err != nil {
			continue
		}
		f := sidecar.Finding{Category: sidecar.Configuration, Severity: sidecar.High, Check: "hook", File: name, Line: 1, Reference: name}
		hooks, err := claude.Hooks([]byte(source))
		if err != nil {
			f.Message = name + " does not parse, so its settings and hooks are lost"
			f.Evidence = err.Error()
			c.found.Put(f)
		}
		for _, hook := range hooks {
			if script := hookScript(hook); script != "" && !c.Tree.Exists(script) && !c.Tree.Ignored(script) {
				f.Line = 1 + strings.Count(source[:max(0, strings.Index(source, script))], "\n")
				f.Reference = script
				f.Message = fmt.Sprintf("the %s hook runs %s, which does not exist", hook.Event, script)
				f.Evidence = c.whyMissing(script, "there is no "+script)
				c.found.Put(f)
			}
		}
	}
}

// hookScript returns the project's file that a hook runs, or nothing.
func hookScript(hook claude.Hook) string {
	words := append([]string{hook.Command}, hook.Args...)
	if hook.Args == nil {
		words = commandWord().FindAllString(hook.Command, -1)
	}
	for _, word := range words {
		word = projectVariable().ReplaceAllString(strings.NewReplacer(`"`, "", "'", "").Replace(word), "./")
		if interpreter(word) || strings.HasPrefix(word, "-") {
			continue
		}
		script := path.Clean(word)
		isFile := (strings.Contains(word, "/") || repo.IsCode(word)) && !strings.ContainsAny(word, "$~*=@:")
		if isFile && filepath.IsLocal(script) {
			return script
		}
		break
	}
	return ""
}
