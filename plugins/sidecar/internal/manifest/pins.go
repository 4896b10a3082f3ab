package manifest

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"plugdeck/internal/bom"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/markdown"
	"plugdeck/plugins/sidecar/internal/repo"
)

// Pin is a version that a file gives for something, in whatever format.
type Pin struct {
	// Key is the text before the version, which says what it is the version of.
	Key     string
	Version string
}

// HasPins reports whether a file of this name says which versions the project is built with.
func HasPins(file string) bool {
	const others = `*.toml gradle.properties gradle-wrapper.properties *.props *.cmake *.cabal *.podspec *.nix *-version
		.tool-versions .nvmrc VERSION rust-toolchain
		setup.py setup.cfg pnpm-workspace.yaml global.json vcpkg.json conanfile.txt conanfile.py build.sbt build.zig.zon deps.edn stack.yaml
		Podfile Chart.yaml environment.yml ProjectVersion.txt
		version.rb version.py _version.py *.xcconfig meson.build MODULE.bazel project.clj rebar.config DESCRIPTION *.nimble
		Dockerfile docker-compose.yml docker-compose.yaml compose.yml compose.yaml`
	return (KindOf(file) != "" || namedLike(file, others)) && !repo.Within(file, repo.Vendored) && !repo.IsTest(path.Dir(file))
}

var (
	// pinned matches a version after something that ends a key. An upper bound or an alternative has no key, and is passed over.
	pinned     = lazy.Regexp(`(?:^|[\s"'=:>^~@(]|_|\.v|>net)[vV]?(\d+(?:\.\d+)*)(?:$|[^\w.]|\.\D|\.$)`)
	versionKey = lazy.Regexp(`(?i)version|^from `)
	// keyless is a line that leaves it to the line before to say what its version is of.
	keyless = lazy.Regexp(`^\s*(<version>|GIT_TAG|from:|exact:)`)
)

func isScript(file string) bool {
	return slices.Contains([]Kind{Make, Just, Task, Rake}, KindOf(file)) || namedLike(file, "Dockerfile *compose.yml *compose.yaml")
}

// Pins returns the versions in a file, in order.
func Pins(file, text string) (pins []Pin) {
	previous := path.Base(file)
	for line := range strings.Lines(markdown.NormalizeNewlines(bom.Decode(text))) {
		if repo.IsComment(line) && !strings.Contains(line, "-version:") || strings.Contains(line, "// indirect") {
			continue
		}
		line, _, _ = strings.Cut(line, " # ")
		keyStart := 0
		for _, at := range pinned().FindAllStringSubmatchIndex(line, 20) {
			key := strings.Trim(line[keyStart:max(keyStart, at[0])], " \t\"'=:<>^~,({[")
			if strings.HasSuffix(line[:at[2]], ">net") {
				key += " net"
			}
			isBare := keyStart == 0 && (key == "" || key == "channel")
			if isBare || keyless().MatchString(line) {
				key = previous + " " + key
			}
			// A script has many whole numbers, and says which of them are versions.
			isVersion := strings.Contains(line[at[2]:at[3]], ".") || !isScript(file) || versionKey().MatchString(key)
			if strings.ContainsFunc(key, unicode.IsLetter) && isVersion {
				pins = append(pins, Pin{key, line[at[2]:at[3]]})
			}
			keyStart = at[3]
		}
		if KindOf(file) != "" {
			previous = strings.TrimSpace(line)
		}
	}
	return pins
}
