package dependency

import (
	"slices"
	"strings"
	"testing"
)

func TestShortNames(t *testing.T) {
	for name, want := range map[string]string{
		"github.com/redis/go-redis/v9": "redis", "gopkg.in/yaml.v3": "yaml", "@tanstack/query-core": "query-core",
		"@prisma/client": "prisma", "next": "next.js", "python-dateutil": "dateutil", "typing-extensions": "typing_extensions",
	} {
		if got := ShortNames(name); !slices.Contains(got, want) || slices.Contains(got, "client") {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestRequirementsHoweverTheyAreSaved(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		var names nameList
		lines := []string{"A_b==1 \\", "  --hash=sha256:0", "", "# note", "-r more.txt", "git+https://example.com/x", "c[d]>=2"}
		if err := decodeRequirements([]byte(strings.Join(lines, end)), &names); err != nil || !slices.Equal(names, nameList{"a-b", "c"}) {
			t.Errorf("%q: got %v, %v", end, names, err)
		}
	}
}

// FuzzManifests holds that no manifest declares a name which could lead out of a folder or be a command.
func FuzzManifests(f *testing.F) {
	f.Add(`{"dependencies":{"a":"1","../b":"1"},"packageRegistryData":[["a",[["npm:1",{"packageLocation":"./a/"}]]]]}`)
	f.Add("[project]\ndependencies = ['a>=1']\n[dependencies]\nb = {package = 'c; rm'}")
	f.Add("a[x]==1 \\\n-r b.txt\ndependencies: [c::d=1, {pip: [e]}]")
	f.Fuzz(func(t *testing.T, text string) {
		var npm packageJSON
		var python nameList
		var conda condaEnvironment
		var cargo cargoFile
		content := []byte(text) // A file that does not parse declares nothing, so the errors do not matter.
		_ = decodePackageJSON(content, &npm)
		_ = decodeRequirements(content, &python)
		_ = decodePyproject(content, &python)
		_ = decodeConda(content, &conda)
		_ = decodeCargo(content, &cargo)
		_ = decodePnP(content, new(pnpMap))
		for _, name := range slices.Concat(npm.declared, python, conda.names(), sortedNames(cargo.paths)) {
			if !validName.MatchString(name) {
				t.Fatalf("%q is declared", name)
			}
		}
	})
}
