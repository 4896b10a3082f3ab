package drift

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/finding"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/markdown"
	"plugdeck/plugins/sidecar/internal/mention"
	"plugdeck/plugins/sidecar/internal/repo"
	"plugdeck/sdk/claude"
)

// maxLines is the length above which the client's manual says that instructions are followed less.
const maxLines = 200

// misloads reports a fault of a whole file, or of the text in it that reference gives.
func (c *checker) misloads(file *instructions.File, severity sidecar.Severity, check, reference, message, evidence string) {
	f := sidecar.Finding{Category: sidecar.Configuration, Severity: severity, Check: check, Message: message, Evidence: evidence}
	f.ID = finding.NewID(check, file.Path, reference)
	r := ref{mention.Mention{Text: reference, Start: max(0, strings.Index(file.Source, reference))}, file}
	if reference == "" {
		r.Text = file.Path
	}
	c.reportAt(r, f)
}

// loading reports files that Claude Code loads wrongly, dearly or not at all.
func (c *checker) loading() {
	for i, cost := range instructions.Costs(c.Files) {
		file := c.Files[i]
		switch {
		case file.Excluded:
			continue
		case file.Err != nil:
			c.misloads(file, sidecar.High, "unreadable", "", file.Path+" is not loaded", file.Err.Error())
			continue
		case strings.Contains(file.Source, "\x00"):
			c.misloads(file, sidecar.High, "unreadable", "", file.Path+" is not UTF-8 text: save it as UTF-8", "it holds NUL bytes, as UTF-16 does")
			continue
		case cost.Loads == instructions.Never && file.Misplaced() != "":
			c.misloads(file, sidecar.Medium, "place", "", file.Path+" is never loaded: move or rename it", file.Misplaced())
			continue
		case cost.Loads == instructions.Always && cost.Lines > maxLines:
			c.misloads(file, sidecar.Low, "size", "", fmt.Sprintf("%s is over %d lines: move what few tasks need into rules with paths, or skills", file.Path, maxLines),
				fmt.Sprintf("its %d lines cost about %d tokens in every session", cost.Lines, cost.Tokens))
		}
		if name := file.Miscased(); name != "" {
			c.misloads(file, sidecar.Medium, "case", "", file.Path+" loads only on a disk that ignores case: rename it", "Claude Code looks for "+name)
		}
		c.hidden(file)
		c.header(file)
		c.dropped(file)
	}
}

func sameWords(a, b string) bool { return slices.Equal(strings.Fields(a), strings.Fields(b)) }

func (c *checker) hidden(file *instructions.File) {
	hider := file.HiddenBy(c.Files)
	if hider == nil || sameWords(markdown.Loaded(hider.Source), markdown.Loaded(file.Source)) {
		return
	}
	name := file.Named("AGENTS.md")
	f := sidecar.Finding{
		ID: finding.NewID("hidden", file.Path), Category: sidecar.Configuration, Severity: sidecar.Medium, Check: "hidden", File: hider.Path, Line: 1, Reference: name,
		Message:  fmt.Sprintf("%s hides %s from Claude Code: import it with @%s", hider.Path, name, relative(path.Dir(hider.Path), name)),
		Evidence: "AGENTS.md loads only where no CLAUDE.md or CLAUDE.local.md is in or above the working directory",
	}
	if hider.Base != file.Base {
		if slices.ContainsFunc(c.Files, func(other *instructions.File) bool { return other != file && strings.Contains(other.Source, name) }) {
			return // readers are sent there
		}
		f.File, f.Severity = file.Path, sidecar.Low
		f.Message = fmt.Sprintf("%s hides %s from Claude Code: put a CLAUDE.md beside it that says @AGENTS.md", hider.Path, name)
	} else {
		end := markdown.LineEnd(hider.Source, len(hider.Source))
		text := end + "@" + relative(path.Dir(hider.Path), name) + end
		if hider.Source != "" && !strings.HasSuffix(hider.Source, end) {
			text = end + text
		}
		f.Edits = []sidecar.Edit{{Start: len(hider.Source), End: len(hider.Source), Text: text}}
	}
	if holder := c.File(f.File); !strings.Contains(holder.Line(1), IgnoreMarker) {
		c.report(f)
	}
}

func (c *checker) header(file *instructions.File) {
	switch header := file.Header; {
	case file.Kind == instructions.Rule:
		c.rule(file)
	case file.HeaderErr != nil:
		// The client may repairYAML more than we do, so this proves nothing.
	case file.Kind == instructions.Agent && file.Front != "" && (header.Name == "" || header.Description == ""):
		c.misloads(file, sidecar.Medium, "header", "", file.Path+" is not loaded as an agent", "its front matter needs both name and description")
	case file.Kind == instructions.Skill && len([]rune(header.Description+header.WhenToUse)) > instructions.MaxDescription:
		c.misloads(file, sidecar.Low, "header", "", "the description of "+file.Path+" is cut short",
			fmt.Sprintf("Claude Code lists %d characters of description and when_to_use", instructions.MaxDescription))
	}
}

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
			f.Message, f.Evidence = name+" does not parse, so its settings and hooks are lost", err.Error()
			c.report(f)
		}
		for _, hook := range hooks {
			if script := hookScript(hook); script != "" && !c.Tree.Exists(script) && !c.Tree.Ignored(script) {
				f.Line, f.Reference = 1+strings.Count(source[:max(0, strings.Index(source, script))], "\n"), script
				f.Message, f.Evidence = fmt.Sprintf("the %s hook runs %s, which does not exist", hook.Event, script), "there is no "+script
				if commit, removed := c.removals().Last[script]; removed {
					f.Evidence = script + " was " + in("removed", commit)
				}
				c.report(f)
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
		if script := path.Clean(word); (strings.Contains(word, "/") || repo.IsCode(word)) && !strings.ContainsAny(word, "$~*=@:") && !path.IsAbs(script) && !strings.HasPrefix(script, "..") {
			return script
		}
		break
	}
	return ""
}
