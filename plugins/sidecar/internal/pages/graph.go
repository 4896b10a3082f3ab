package pages

import (
	"cmp"
	"context"
	"html/template"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/settings"
	"plugdeck/plugins/sidecar/internal/workspace"
	"plugdeck/sdk"
	"plugdeck/sdk/claude"
)

func graphPage() sdk.Page {
	return sdk.Page{
		Name: "graph", Title: "Trigger Graph",
		Description: "What sets off each hook, and what brings each rule, skill and server into a session.",
		Show:        withWorkspace(showGraph),
	}
}

type graphView struct {
	Search   string
	Drawings []drawing
	Problems []string
}

func showGraph(ctx context.Context, call *sdk.Call, w *workspace.Workspace, query url.Values) (template.HTML, error) {
	files, err := instructionFiles(ctx, call, w)
	if err != nil {
		return "", err
	}
	hooks, problems := allHooks(call)
	servers, serverProblems := serverRoutes(call)
	v := graphView{Search: query.Get("q"), Problems: append(problems, serverProblems...)}
	for _, part := range []struct {
		title   string
		columns [3]string
		routes  []route
	}{
		{"Hooks", [3]string{"Event", "Matcher", "Runs"}, hookRoutes(hooks)},
		{"Instructions, skills and servers", [3]string{"When", "What", "Loads"}, append(servers, fileRoutes(files)...)},
	} {
		routes := slices.DeleteFunc(part.routes, func(r route) bool {
			return !matches(v.Search, r[0].Label, r[1].Label, r[2].Label, r[2].Note, r[2].Title)
		})
		if len(routes) > 0 {
			v.Drawings = append(v.Drawings, draw(part.title, part.columns, routes))
		}
	}
	return render("graph.html", v)
}

func hookRoutes(hooks []hookRow) (routes []route) {
	for _, hook := range hooks {
		event := node{Label: hook.Event, Title: hook.When(), Tone: "info"}
		if !hook.Known() {
			event.Title, event.Tone = "plugdeck knows no such event", "bad"
		}
		label := clip(1000, hook.Line())
		if hook.Type == "command" {
			label = commandLabel(label)
		}
		matcher := hook.Matcher
		if matcher == "" || matcher == "*" {
			matcher = "always"
		}
		routes = append(routes, route{event, {Label: matcher},
			{Label: label, Title: hook.Line(), Note: string(hook.Place.Scope), Tone: "warn", Link: "hooks" + hook.Link()}})
	}
	return routes
}

var (
	assignments     = lazy.Regexp(`^(?:\w+=(?:"[^"]*"|'[^']*'|\S*)\s+)+`)
	projectVariable = lazy.Regexp(`"?\$\{?CLAUDE_PROJECT_DIR\}?"?/`)
)

// commandLabel leaves out what says least of a command: the variables that it sets, the project's folder and its program's folder.
func commandLabel(command string) string {
	command = projectVariable().ReplaceAllString(assignments().ReplaceAllString(command, ""), "")
	program, rest, _ := strings.Cut(command, " ")
	return strings.TrimSpace(strings.Trim(path.Base(program), `"'`) + " " + rest)
}

// The moments at which something loads, in the order drawn.
const (
	atStart   = "A session starts"
	onReading = "Claude reads a file"
	onNeed    = "A task calls for it"
	onCommand = "You type its name"
	never     = "Never"
)

func fileRoutes(files []instruction) (routes []route) {
	for _, file := range files {
		if file.file.Kind != instructions.Plan {
			routes = append(routes, fileRoute(file))
		}
	}
	order := []string{atStart, onReading, onNeed, onCommand, never}
	slices.SortStableFunc(routes, func(a, b route) int { return slices.Index(order, a[0].Label) - slices.Index(order, b[0].Label) })
	return routes
}

func fileRoute(file instruction) route {
	leaf := node{
		Label: strings.TrimPrefix(file.File, ".claude/"), Title: file.File + ": " + count(file.Tokens, "token"), Note: string(file.Scope),
		Tone: "ok",
	}
	kind, header := file.file.Kind, file.file.Header
	when, what := onNeed, string(kind)+"s"
	switch {
	case file.Loads == instructions.Never:
		when = never
		what = "hidden, excluded or unreadable"
		leaf.Tone = "bad"
	case file.Loads == instructions.Always:
		when = atStart
		if kind != instructions.Rule {
			what = "instructions"
		}
	case kind == instructions.Imported:
		when, what = onReading, "imported by those"
	case file.file.DescribesProject():
		when = onReading
		what = cmp.Or(strings.Join(header.Paths, ", "), path.Join(file.file.Base, "**"))
	case kind == instructions.Agent:
		leaf.Label = cmp.Or(header.Name, path.Base(file.File))
	case kind == instructions.Command:
		when, leaf.Label = onCommand, "/"+strings.TrimSuffix(path.Base(file.File), ".md")
	default:
		folder := path.Dir(file.file.Names[0])
		leaf.Label = "/" + path.Base(folder)
		if slices.Contains([]string{"skills", ".claude/skills"}, path.Dir(folder)) {
			leaf.Link = "skills?" + url.Values{"scope": {string(file.Scope)}, "name": {path.Base(folder)}}.Encode()
		}
		if header.ByHand() {
			when = onCommand
		}
	}
	return route{{Label: when, Tone: "info"}, {Label: what}, leaf}
}

// serverRoutes leaves out a server that one of the same name overrides, or that the settings switch off.
func serverRoutes(call *sdk.Call) (routes []route, problems []string) {
	var disabled []string
	for _, scope := range settingsScopes(call) {
		known, _ := settings.Read(readSettings(call, scope).document) // allHooks reports the fault
		disabled = append(disabled, known.DisabledMcpjsonServers...)
	}
	seen := map[string]bool{}
	for _, scope := range scopes(call) {
		servers, err := claude.ServersOf(scope, call.Project).List()
		if err != nil && !slices.Contains(problems, err.Error()) {
			problems = append(problems, err.Error())
		}
		for _, name := range slices.Sorted(maps.Keys(servers)) {
			if seen[name] || scope == claude.Project && slices.Contains(disabled, name) {
				continue
			}
			seen[name] = true
			routes = append(routes, route{{Label: atStart, Tone: "info"}, {Label: "MCP servers"},
				{Label: name, Title: name + ", over " + cmp.Or(servers[name].Type, "stdio"), Note: string(scope), Tone: "warn"}})
		}
	}
	return routes, problems
}
