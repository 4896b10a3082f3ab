package manifest

import (
	"path"
	"regexp"
	"strings"

	"plugdeck/plugins/sidecar/internal/lazy"
)

// The kinds of manifest that are read by their lines. Most are programs, which may declare more than their lines show.
const (
	Ruby     Kind = "ruby"
	Rake     Kind = "rake"
	Mix      Kind = "mix"
	Composer Kind = "composer"
	Gradle   Kind = "gradle"
	Maven    Kind = "maven"
	Swift    Kind = "swift"
	DotNet   Kind = "dotnet"
	Dart     Kind = "dart"
	CMake    Kind = "cmake"
	Deno     Kind = "deno"
	Mise     Kind = "mise"
)

// format says how a kind of manifest declares things. A name is whichever group of a pattern matched.
type format struct {
	kind Kind
	// files are patterns for the file's name, between spaces.
	files              string
	dependency, target func() *regexp.Regexp
}

var (
	jsonCommand = lazy.Regexp(`(?m)^\s*"([\w:-]+)"\s*:\s*["\[{]`)
	formats     = []format{
		{Ruby, "Gemfile *.gemspec", lazy.Regexp(`(?m)^[^#\n]*(?:\bgem|_dependency)[ (]+["']([\w.-]+)`), nil},
		{Rake, "Rakefile *.rake", nil, lazy.Regexp(`(?m)^\s*task[ (]+[:"']?(\w+)`)},
		{Mix, "mix.exs", lazy.Regexp(`(?m)^[^#\n]*\{:(\w+),`), lazy.Regexp(`(?m)^\s*"?([\w.]+)"?: [\["]`)},
		{Composer, "composer.json", lazy.Regexp(`"([\w.-]+/[\w.-]+)"\s*:`), jsonCommand},
		{
			Gradle, "*.gradle *.gradle.kts *.versions.toml", lazy.Regexp(`["'][a-z]\w*\.[\w.-]+:([\w.-]+)[:"']`),
			lazy.Regexp(`(?m)\b(?:register|create|task)(?:<\w+>)?\(["'](\w+)|^\s*task (\w+)`),
		},
		{Maven, "pom.xml", lazy.Regexp(`<artifactId>([\w.-]+)`), nil},
		{Swift, "Package.swift", lazy.Regexp(`url:\s*"[^"]*/([\w-]+)`), nil},
		{DotNet, "*.csproj *.fsproj Directory.Packages.props", lazy.Regexp(`<Package(?:Reference|Version) Include="([\w.-]+)`), nil},
		{Dart, "pubspec.yaml", lazy.Regexp(`(?m)^  (\w+): ["']?[\^>\d]`), nil},
		{CMake, "CMakeLists.txt", lazy.Regexp(`(?i)(?:find_package|FetchContent_Declare)\(\s*([\w-]+)`), nil},
		{Deno, "deno.json deno.jsonc", lazy.Regexp(`"(?:npm|jsr):(@?[\w./-]+)`), jsonCommand},
		{Mise, "mise.toml .mise.toml", nil, lazy.Regexp(`(?m)^\[tasks\."?([\w:-]+)`)},
	}
)

func formatOf(file string) format {
	for _, f := range formats {
		if namedLike(file, f.files) {
			return f
		}
	}
	return format{}
}

// namedLike reports whether a file's name is one of some names, of which each may start with a star.
func namedLike(file, names string) bool {
	base := path.Base(file)
	for name := range strings.FieldsSeq(names) {
		if ending, isPattern := strings.CutPrefix(name, "*"); base == name || isPattern && strings.HasSuffix(base, ending) {
			return true
		}
	}
	return false
}

func (m *Manifest) scan(f format, text string) {
	names := func(pattern func() *regexp.Regexp) (names []string) {
		if pattern != nil {
			for _, match := range pattern().FindAllStringSubmatch(text, -1) {
				names = append(names, strings.Join(match[1:], ""))
			}
		}
		return names
	}
	m.Targets, m.Open, m.Scanned = names(f.target), true, true
	m.Description = descriptionIn(f.kind, text)
	for _, name := range names(f.dependency) {
		m.Dependencies[name] = ""
	}
}

// KindRunBy returns the kind of manifest in which a program looks for its targets, or nothing.
func KindRunBy(program string) Kind {
	switch program {
	case "npm", "pnpm", "yarn", "bun":
		return Node
	case "cargo":
		return Rust
	case "gradlew", "./gradlew":
		return Gradle
	case "make", "just", "task", "rake", "mix", "composer", "gradle", "deno", "mise":
		return Kind(program)
	}
	return ""
}
