package starter

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"plugdeck/plugins/sidecar/internal/checks"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/manifest"
)

// workflow is the part of a GitHub workflow that says what it runs, and where.
type workflow struct {
	On       yaml.Node
	Defaults runDefaults
	Jobs     map[string]struct {
		Defaults runDefaults
		Steps    []struct {
			Run string
			Dir string `yaml:"working-directory"`
		}
	}
}

type runDefaults struct {
	Run struct {
		Dir string `yaml:"working-directory"`
	}
}

var (
	// buildTool are the programs whose commands work on a contributor's machine as they do in CI.
	buildTool = lazy.Set(`go cargo npm pnpm yarn bun deno make just task mise uv poetry pytest ruff mypy python tox golangci-lint
		./gradlew gradle ./mvnw mvn swift mix dotnet composer vendor/bin/phpunit bundle cmake flutter dart zig`)
	// plainCommand needs nothing of CI's environment, and stands on one line.
	plainCommand = lazy.Regexp(`^[\w ./=:,@+-]{1,80}$`)
	// forCI matches a command that installs a tool, or builds for a release or a report.
	forCI = lazy.Regexp(`\b(install|add|publish|release|target|cov\w*|junit\w*)\b`)
	// forPart matches an argument that picks one member of a workspace, or one kind of test.
	forPart = lazy.Regexp(`^(-p|-pl|-w|-C|-F|workspace|--(package|filter|project|manifest-path|prefix|dir|directory|cwd|` +
		`doc|test|bin|example|no-run)(=.*)?|--workspace=.*|:[\w-]+:.*)$`)
)

// runInCI returns the plain commands that CI runs at the project's root on each change, the shortest first.
func runInCI(p *checks.Project) (commands []string) {
	var scripts []string
	for _, file := range append(slices.Clone(p.Tree.Under(".github/workflows")), ".gitlab-ci.yml") {
		if content, err := p.Tree.Read(file); err == nil && p.Tree.Shareable(file) {
			scripts = append(scripts, scriptsOf(file, []byte(content))...)
		}
	}
	for _, script := range scripts {
		for line := range strings.Lines(script) {
			line = strings.Join(strings.Fields(line), " ")
			program, _, _ := strings.Cut(line, " ")
			if program == "cd" {
				break // The rest of the script runs somewhere else.
			} else if buildTool(program) && plainCommand().MatchString(line) && !forCI().MatchString(line) && isForAll(p, line) {
				commands = append(commands, line)
			}
		}
	}
	slices.SortFunc(commands, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	// Of the ways to run one tool for one purpose, the shortest is kept.
	seen := map[string]bool{}
	return slices.DeleteFunc(commands, func(command string) bool {
		key := strings.Fields(command)[0] + " " + purposeOf(command)
		defer func() { seen[key] = true }()
		return seen[key]
	})
}

// isForAll reports whether a command is the whole project's: none of its arguments picks a member, or a path below the top folders.
func isForAll(p *checks.Project, command string) bool {
	words := strings.Fields(command)
	if words[0] == "npm" && slices.Contains(words, "--workspace") { // It names one, where Cargo's flag means all.
		return false
	} else if words[0] == "go" && slices.Contains(words, "test") && !slices.Contains(words, "./...") {
		return false
	}
	return !slices.ContainsFunc(words[1:], func(word string) bool {
		place := path.Clean(strings.TrimSuffix(word, "..."))
		isMember := strings.Contains(word, "/") && slices.ContainsFunc(p.Manifests, func(m *manifest.Manifest) bool {
			return place != "." && m.Dir() == place
		})
		isInnerPath := strings.Contains(place, "/") && p.Tree.Exists(place) && !isSolution(place)
		return forPart().MatchString(word) || isMember || isInnerPath
	})
}

// scriptsOf returns the shell scripts of a file of CI. What does not parse has none.
func scriptsOf(file string, content []byte) (scripts []string) {
	if file == ".gitlab-ci.yml" {
		var jobs map[string]struct{ Script []string }
		_ = yaml.Unmarshal(content, &jobs) // The keys that are no jobs do not fit, and the rest are still read.
		for _, job := range jobs {
			scripts = append(scripts, strings.Join(job.Script, "\n"))
		}
		return scripts
	}
	var w workflow
	_ = yaml.Unmarshal(content, &w)
	triggers, _ := yaml.Marshal(&w.On)
	if !bytes.Contains(triggers, []byte("pull_request")) && !bytes.Contains(triggers, []byte("push")) {
		return nil
	}
	for _, job := range w.Jobs {
		for _, step := range job.Steps {
			if path.Clean(cmp.Or(step.Dir, job.Defaults.Run.Dir, w.Defaults.Run.Dir)) == "." {
				scripts = append(scripts, step.Run)
			}
		}
	}
	return scripts
}
