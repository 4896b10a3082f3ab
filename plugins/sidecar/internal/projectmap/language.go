package projectmap

import (
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/manifest"
	"plugdeck/plugins/sidecar/internal/repo"
)

// builtBy has the extensions of the source that each kind of manifest builds.
var builtBy = map[manifest.Kind]string{
	manifest.Node: ".ts .tsx .js .jsx .mjs .cjs .vue .svelte .astro", manifest.Go: ".go", manifest.Python: ".py", manifest.Rust: ".rs",
	manifest.Gradle: ".java .kt .groovy .scala", manifest.Maven: ".java .kt .scala", manifest.Swift: ".swift", manifest.Mix: ".ex .exs",
	manifest.DotNet: ".cs .fs", manifest.Composer: ".php", manifest.Ruby: ".rb", manifest.Dart: ".dart",
}

// IsUsed reports whether a kind of manifest builds a tenth of the source, or is for any language.
func IsUsed(tree *repo.Tree, kind manifest.Kind) bool {
	extensions := strings.Fields(builtBy[kind])
	built := 0
	all := 0
	for _, file := range tree.Files {
		if repo.IsCode(file) && Mapped(file) {
			all++
			if slices.Contains(extensions, path.Ext(file)) {
				built++
			}
		}
	}
	return len(extensions) == 0 || 10*built >= all
}

// withoutSideManifests leaves out the manifests at the top that are for a minor language. They do not speak for the project.
func withoutSideManifests(tree *repo.Tree, manifests []*manifest.Manifest) []*manifest.Manifest {
	return slices.DeleteFunc(slices.Clone(manifests), func(m *manifest.Manifest) bool { return m.Dir() == "." && !IsUsed(tree, m.Kind) })
}

func sameLanguage(a, b string) bool {
	family := func(file string) string {
		switch extension := path.Ext(file); extension {
		case ".tsx", ".js", ".jsx", ".mjs", ".vue", ".svelte":
			return ".ts"
		case ".h", ".hpp", ".cc", ".cpp":
			return ".c"
		case ".kt":
			return ".java"
		default:
			return extension
		}
	}
	return family(a) == family(b)
}

var languageNames = map[string]string{
	".go": "Go", ".ts": "TypeScript", ".tsx": "TypeScript", ".js": "JavaScript", ".jsx": "JavaScript", ".vue": "Vue", ".svelte": "Svelte",
	".astro": "Astro", ".py": "Python", ".rs": "Rust", ".rb": "Ruby", ".java": "Java", ".kt": "Kotlin", ".swift": "Swift", ".cs": "C#",
	".php": "PHP", ".ex": "Elixir", ".dart": "Dart",
}

// language returns the language of over half of a folder's source, or nothing.
func (n *node) language() string {
	weights := map[string]int64{}
	for _, s := range n.sources {
		name := languageNames[path.Ext(s.file)]
		weights[name] += s.size
		if 2*weights[name] > n.weight {
			return name
		}
	}
	return ""
}
