package settings

import (
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/lazy"
)

var wellFormedRule = lazy.Regexp(`(?s)^(?:[A-Z*][\w*-]*|mcp__[^\s(]+)(?:\(.+\))?$`)

// splitRule returns a permission rule's tool, and what is between its brackets.
func splitRule(rule string) (tool, scope string) {
	tool, scope, _ = strings.Cut(rule, "(")
	return tool, strings.TrimSuffix(scope, ")")
}

// ineffective says why the client matches no call to a rule, whether it allows or denies, or nothing.
func ineffective(rule string) string {
	tool, scope := splitRule(rule)
	prefix, isPrefix := strings.CutSuffix(scope, ":*")
	switch {
	case !wellFormedRule().MatchString(rule):
		return "A rule is a tool's exact name, alone or with a pattern in brackets, as in Bash(npm test *)."
	case isAny(tool, "Write", "MultiEdit") && scope != "" && scope != "*":
		return "Only Edit takes a path, and it covers every tool that changes files: write Edit(" + scope + ")."
	case tool == "Bash" && isPrefix && (strings.Trim(prefix, "*") == "" || strings.HasSuffix(prefix, " ")):
		return "The start of a command must come right before :*, as in Bash(npm test:*)."
	}
	return ""
}

// judge says what is wrong with a rule that allows, or nothing.
func judge(rule string) (sidecar.Severity, string) {
	const grantsNothing = "It grants nothing. "
	tool, scope := splitRule(rule)
	if why := ineffective(rule); why != "" {
		return sidecar.Low, grantsNothing + why
	}
	everyPath := scope == "" || everywhereByRule(scope)
	switch {
	case tool == "mcp__*" || strings.Contains(tool, "*") && !strings.HasPrefix(tool, "mcp__"):
		return sidecar.Low, grantsNothing + "An allow rule must name its tool, or the server of its tools."
	case isAny(tool, "Bash", "PowerShell", "Monitor") && (scope == "" || scope == "*"):
		return sidecar.High, "Any command runs without asking. Allow single commands, such as Bash(npm test *)."
	case tool == "Bash":
		return judgeCommand(scope)
	case tool == "Edit" && everyPath, isAny(tool, "Write", "NotebookEdit") && scope == "":
		return sidecar.High, "Files outside the project, such as your shell's profile, can be changed without asking. " +
			"Give a path, such as Edit(src/**)."
	case tool == "Read" && everyPath:
		return sidecar.Medium, "Files outside the project, such as ~/.ssh, can be read without asking. The project's own need no rule."
	case tool == "WebFetch" && isAny(scope, "", "*", "domain:*"):
		return sidecar.Medium, "Any site can be fetched, and an address can carry your data out. Name a site, as in WebFetch(domain:go.dev)."
	case strings.HasPrefix(tool, "mcp__") && strings.Count(strings.TrimSuffix(tool, "__*"), "__") == 1:
		return sidecar.Low, "Every tool of this server runs without asking, those that an update adds too."
	}
	return "", ""
}

// commandRisks has the starts of commands that may do much, whatever follows them. The gravest come first.
var commandRisks = []struct {
	severity    sidecar.Severity
	starts, why string
}{
	{
		sidecar.High,
		"bash,sh,zsh,fish,eval,exec,env,xargs,sudo,su,python,python2,python3,node,deno,bun,ruby,perl,php,pwsh,npx,bunx,uvx," +
			"uv run,poetry run,npm exec,pnpm exec,pnpm dlx,yarn dlx,docker run,docker exec," +
			"bash -c,sh -c,zsh -c,python -c,python3 -c,node -e",
		"It can run any program, so this allows every command. Name the script in the rule.",
	},
	{
		sidecar.Medium, "rm,rm -r,rm -f,rm -rf,dd,chmod,chown,kill,pkill,git push,git reset,git clean",
		"It can destroy work without asking. Let Claude ask each time.",
	},
	{sidecar.Medium, "curl,wget,ssh,scp,rsync,nc", "It can send any file to any host without asking."},
	{
		sidecar.Medium, "git,gh,npm,pnpm,yarn,pip,uv,go,cargo,docker,kubectl,terraform,aws,gcloud,az",
		"Every subcommand is allowed, those that publish, delete or run other programs too. Name the subcommands.",
	},
}

// judgeCommand judges a Bash rule by what comes before its first wildcard. What
// comes after limits nothing, since a command can take it as a further argument.
func judgeCommand(pattern string) (sidecar.Severity, string) {
	fixed, hasWildcard := strings.CutSuffix(pattern, ":*")
	if hasWildcard {
		fixed += " "
	} else if fixed, _, hasWildcard = strings.Cut(pattern, "*"); !hasWildcard {
		return "", ""
	}
	words := strings.Fields(fixed)
	if len(words) == 0 {
		return sidecar.High, "The wildcard stands for the program, so any command can run without asking. Start the rule with a command."
	}
	if !strings.HasSuffix(words[0], "/") {
		words[0] = path.Base(words[0])
	}
	typed := strings.Join(words, " ")
	endsInWord := !strings.HasSuffix(fixed, " ")
	allows := func(start string) bool {
		// A wildcard in the middle of a word also stands for the rest of that word.
		return start == typed || endsInWord && strings.HasPrefix(start, typed) && strings.Count(start, " ") == len(words)-1
	}
	for _, risk := range commandRisks {
		if slices.ContainsFunc(strings.Split(risk.starts, ","), allows) {
			return risk.severity, risk.why
		}
	}
	return "", ""
}

// everywhereByRule is everywhere for a rule's path, where // is the root and / the project.
func everywhereByRule(pattern string) bool {
	return (strings.HasPrefix(pattern, "//") || strings.HasPrefix(pattern, "~/*")) && everywhere(pattern)
}
