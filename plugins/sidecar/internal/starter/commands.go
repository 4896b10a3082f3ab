package starter

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/checks"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/manifest"
	"plugdeck/plugins/sidecar/internal/projectmap"
	"plugdeck/plugins/sidecar/internal/repo"
)

// maxCommands is the most that a draft lists.
const maxCommands = 8

// purposes are what a contributor runs commands for. Each has the words that a command for it goes by.
var purposes = []string{
	"build compile assemble", "test tests nextest pytest rspec phpunit", "lint clippy vet ruff rubocop golangci-lint check",
	"typecheck type-check mypy pyright", "format fmt", "dev",
}

// commands returns how to build, test and lint: by the root's own targets, then by what CI runs, then by the language's own tool.
// Each purpose gets the commands of the first of these that has any.
func commands(p *checks.Project) (commands []string) {
	used := usedManifests(p)
	sources := [][]string{targets(p, used), runInCI(p), forSolution(p), defaults(p, used)}
	for _, purpose := range purposes {
		for _, source := range sources {
			found := slices.DeleteFunc(slices.Clone(source), func(command string) bool { return purposeOf(command) != purpose })
			commands = append(commands, found[:min(len(found), 2)]...)
			if len(found) > 0 {
				break
			}
		}
	}
	return commands[:min(len(commands), maxCommands)]
}

// testsByDefault are the runners that, by custom, run the tests when they are given no target.
var testsByDefault = lazy.Set("rake tox")

// purposeOf goes by the first of a command's opening words that names one.
func purposeOf(command string) string {
	words := strings.Fields(command[strings.LastIndexByte(command, '&')+1:])
	if len(words) > 0 && testsByDefault(words[len(words)-1]) {
		words = []string{"test"}
	}
	for at, word := range words[:min(len(words), 4)] {
		// What a launched tool builds, as in `uv run mkdocs build`, is as a rule not the project.
		if word == "build" && at > 2 && (words[1] == "run" || words[1] == "exec") {
			break
		}
		hasWord := func(purpose string) bool { return slices.Contains(strings.Fields(purpose), path.Base(word)) }
		if i := slices.IndexFunc(purposes, hasWord); i >= 0 {
			return purposes[i]
		} else if strings.HasPrefix(word, "--") {
			break
		}
	}
	return ""
}

// usedManifests returns the root's manifests, without those of a language that is under a tenth of the source.
func usedManifests(p *checks.Project) []*manifest.Manifest {
	return slices.DeleteFunc(slices.Clone(p.Manifests), func(m *manifest.Manifest) bool {
		return m.Dir() != "." || !projectmap.IsUsed(p.Tree, m.Kind)
	})
}

func isSolution(file string) bool { return path.Ext(file) == ".sln" || path.Ext(file) == ".slnx" }

// forSolution returns the commands of a .NET project with one solution, which by custom may lie a folder down.
// They run in that folder, since its global.json chooses the SDK and the runner of tests.
func forSolution(p *checks.Project) []string {
	solutions := slices.DeleteFunc(slices.Clone(p.Tree.Files), func(file string) bool {
		return !isSolution(file) || strings.Count(file, "/") > 1 || repo.IsTest(file)
	})
	if len(solutions) != 1 || !projectmap.IsUsed(p.Tree, manifest.DotNet) {
		return nil
	}
	switch dir := path.Dir(solutions[0]); {
	case dir == ".":
		return []string{"dotnet build", "dotnet test"}
	case plainCommand().MatchString(dir) && !strings.Contains(dir, " "):
		return []string{"cd " + dir + " && dotnet build", "cd " + dir + " && dotnet test"}
	}
	return nil
}

// stub matches a script that only says that there is none, as `npm init` writes for test.
var stub = lazy.Regexp(`^\s*(echo\b[^&|;]*((&&|;)\s*exit \d+)?|exit \d+|true)?\s*$`)

func targets(p *checks.Project, manifests []*manifest.Manifest) (commands []string) {
	for _, m := range manifests {
		runner := map[manifest.Kind]string{manifest.Make: "make", manifest.Just: "just", manifest.Task: "task", manifest.Mise: "mise run",
			manifest.Composer: "composer", manifest.Deno: "deno task"}[m.Kind]
		if m.Kind == manifest.Node {
			runner = cmp.Or(toolOf(p, "pnpm-lock.yaml", "pnpm", "yarn.lock", "yarn", "bun.lock", "bun", "bun.lockb", "bun"), "npm") + " run"
		}
		for _, target := range m.Targets {
			if script, isScript := m.Scripts[target]; runner != "" && path.Ext(m.File) != ".mk" && (!isScript || !stub().MatchString(script)) {
				commands = append(commands, runner+" "+target)
			}
		}
	}
	return commands
}

func defaults(p *checks.Project, manifests []*manifest.Manifest) (commands []string) {
	gradle := cmp.Or(toolOf(p, "gradlew", "./gradlew"), "gradle")
	maven := cmp.Or(toolOf(p, "mvnw", "./mvnw"), "mvn")
	byKind := map[manifest.Kind][]string{
		manifest.Go: {"go build ./...", "go test ./..."}, manifest.Rust: {"cargo build", "cargo test"},
		manifest.Gradle: {gradle + " build", gradle + " test"}, manifest.Maven: {maven + " compile", maven + " test"},
		manifest.Swift: {"swift build", "swift test"}, manifest.Mix: {"mix compile", "mix test"},
		manifest.DotNet: {"dotnet build", "dotnet test"},
	}
	for _, m := range manifests {
		commands = append(commands, byKind[m.Kind]...)
		launcher := toolOf(p, "uv.lock", "uv run ", "poetry.lock", "poetry run ")
		if m.Kind == manifest.Ruby {
			launcher = "bundle exec "
			if p.Tree.Exists("bin/rails") && p.Tree.Exists("test/test_helper.rb") {
				commands = append(commands, launcher+"rails test")
			}
		}
		for _, tool := range []string{"pytest", "ruff check", "mypy .", "rspec", "rubocop"} {
			if m.Installs(strings.Fields(tool)[0]) {
				commands = append(commands, launcher+tool)
			}
		}
	}
	slices.Sort(commands)
	return slices.Compact(commands)
}

// toolOf returns the tool whose file is there, given pairs of a file and a tool, or nothing.
func toolOf(p *checks.Project, pairs ...string) string {
	for pair := range slices.Chunk(pairs, 2) {
		if p.Tree.Exists(pair[0]) {
			return pair[1]
		}
	}
	return ""
}
