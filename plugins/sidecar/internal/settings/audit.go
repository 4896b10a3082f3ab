package settings

import (
	"bytes"
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"plugdeck/plugins/sidecar/internal/finding"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/markdown"
	"plugdeck/sdk/mask"
)

// Risk is a setting that gives away more than its owner may think. It holds no secret.
type Risk struct {
	Severity finding.Severity
	// Subject is the rule or the key.
	Subject, Why string
	// Rule is the index in permissions.allow, or -1.
	Rule int
}

// Audit returns a document's risks, the gravest first. shared says that git may carry it to others.
func Audit(document []byte, shared bool) (risks []Risk) {
	add := func(severity finding.Severity, subject, why string) {
		risks = append(risks, Risk{severity, mask.Text(subject), why, -1})
	}
	known, err := Read(document)
	if err != nil {
		add(finding.High, "The file", "Claude Code may ignore it, with its deny rules and hooks: "+err.Error()+".")
	}
	if known.Permissions.DefaultMode == "bypassPermissions" {
		add(finding.High, "defaultMode: bypassPermissions", "Every tool runs without asking. Keep this for a container or a virtual machine.")
	}
	for i, rule := range known.Permissions.Allow {
		if severity, why := judge(rule); why != "" && !slices.Contains(known.Permissions.Deny, rule) && !slices.Contains(known.Permissions.Ask, rule) {
			risks = append(risks, Risk{severity, mask.Text(rule), why, i})
		}
	}
	for _, dir := range known.Permissions.AdditionalDirectories {
		if everywhere(dir) {
			add(finding.High, "additionalDirectories: "+dir, "Your keys and all other projects count as part of this one. Name only the folders that it needs.")
		}
	}
	if known.EnableAllProjectMcpServers {
		add(finding.Medium, "enableAllProjectMcpServers", "Any server that a commit adds to .mcp.json starts without asking. List the ones you trust in enabledMcpjsonServers.")
	}
	for _, key := range secrets(document) {
		if shared {
			add(finding.High, key, "A secret in the clear, in a file that git does not ignore. Replace the secret, and set the new one in your shell's environment.")
		} else {
			add(finding.Medium, key, "A secret in the clear, which any tool that reads this file sees. Set it in your shell's environment instead.")
		}
	}
	order := []finding.Severity{finding.High, finding.Medium, finding.Low}
	slices.SortStableFunc(risks, func(a, b Risk) int { return slices.Index(order, a.Severity) - slices.Index(order, b.Severity) })
	return risks
}

// secrets returns the dotted paths of the strings that hold one.
func secrets(document []byte) (keys []string) {
	decoder := jsontext.NewDecoder(bytes.NewReader(bytes.TrimPrefix(document, []byte(markdown.BOM))), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for previous := ""; ; {
		container, position := decoder.StackIndex(decoder.StackDepth())
		token, err := decoder.ReadToken()
		if err != nil {
			return keys
		}
		if token.Kind() != '"' || container == '{' && position%2 == 0 {
			continue
		}
		// apiKeyHelper and its like name a command, whatever their name suggests.
		value, name := token.String(), decoder.StackPointer().LastToken()
		if strings.HasSuffix(name, "Helper") || strings.HasPrefix(name, "aws") && decoder.StackDepth() == 1 {
			name = ""
		} else if container == '[' && position > 0 && !strings.HasPrefix(value, "-") {
			name = flagName(previous)
		}
		if previous = value; mask.Value(name, value) != value {
			keys = append(keys, strings.Join(slices.Collect(decoder.StackPointer().Tokens()), "."))
		}
	}
}

var (
	runsAnything = lazy.Set(`bash sh zsh fish eval exec env xargs sudo su python python2 python3 node deno bun ruby perl php pwsh npx bunx uvx`)
	runsAnyAfter = lazy.Set(`uv+run poetry+run npm+exec pnpm+exec pnpm+dlx yarn+dlx docker+run docker+exec bash+-c sh+-c zsh+-c python+-c python3+-c node+-e`)
	destroys     = lazy.Set(`rm rm+-r rm+-f rm+-rf dd chmod chown kill pkill git+push git+reset git+clean`)
	sends        = lazy.Set(`curl wget ssh scp rsync nc`)
	doesMuch     = lazy.Set(`git gh npm pnpm yarn pip uv go cargo docker kubectl terraform aws gcloud az`)
)

// judge says what is too broad in a rule that allows, or nothing.
func judge(rule string) (finding.Severity, string) {
	tool, scope, _ := strings.Cut(strings.TrimSpace(rule), "(")
	scope = strings.TrimSpace(strings.TrimSuffix(scope, ")"))
	whole := strings.Trim(scope, ":* ") == ""
	switch {
	case tool == "*":
		return finding.High, "It names every tool. Allow the ones that you use, one by one."
	case isAny(tool, "Bash", "PowerShell") && whole:
		return finding.High, "Any command runs without asking. Allow single commands, such as Bash(npm test *)."
	case tool == "Bash" && strings.HasSuffix(scope, "*"):
		return judgeCommand(strings.Fields(strings.TrimRight(scope, ":* ")))
	case isAny(tool, "Edit", "Write", "MultiEdit", "NotebookEdit") && (scope == "" || everywhereByRule(scope)):
		return finding.High, "Files outside the project, such as your shell's profile, can be changed without asking. Give a path, such as " + tool + "(src/**)."
	case tool == "Read" && (scope == "" || everywhereByRule(scope)):
		return finding.Medium, "Files outside the project, such as ~/.ssh, can be read without asking. The project's own need no rule."
	case tool == "WebFetch" && (whole || scope == "domain:*"):
		return finding.Medium, "Any site can be fetched, and an address can carry your data out. Name a site, as in WebFetch(domain:go.dev)."
	case tool == "mcp__*":
		return finding.Medium, "It names the tools of every server, those added later too."
	case strings.HasPrefix(tool, "mcp__") && strings.Count(strings.TrimSuffix(tool, "__*"), "__") == 1:
		return finding.Low, "Every tool of this server runs without asking, those that an update adds too."
	}
	return "", ""
}

// judgeCommand judges a rule for every command that begins with words.
func judgeCommand(words []string) (finding.Severity, string) {
	if len(words) == 0 {
		return "", ""
	}
	words[0] = path.Base(words[0])
	switch start := strings.Join(words, "+"); {
	case runsAnything(start) || runsAnyAfter(start):
		return finding.High, "It can run any program, so this allows every command. Name the script in the rule."
	case destroys(start):
		return finding.Medium, "It can destroy work without asking. Let Claude ask each time."
	case sends(start):
		return finding.Medium, "It can send any file to any host without asking."
	case doesMuch(start):
		return finding.Medium, "Every subcommand of " + words[0] + " is allowed, those that publish, delete or run other programs too. Name the subcommands."
	}
	return "", ""
}

// everywhereByRule is everywhere for a rule's path, where // is the root and / the project.
func everywhereByRule(pattern string) bool {
	return (strings.HasPrefix(pattern, "//") || strings.HasPrefix(pattern, "~")) && everywhere(pattern)
}

// everywhere reports whether a folder or a glob covers the whole home folder.
func everywhere(pattern string) bool {
	home := path.Clean(cmp.Or(os.Getenv("HOME"), "/"))
	dir := path.Clean(strings.TrimRight(pattern, "*/") + "/")
	return pattern != "" && pattern[0] != '*' && (isAny(dir, "/", "~", "$HOME") || strings.HasPrefix(home+"/", dir+"/"))
}

func isAny(word string, words ...string) bool { return slices.Contains(words, word) }
