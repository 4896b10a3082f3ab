package plan

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"plugdeck/plugins/registry-browser/internal/entry"
	"plugdeck/plugins/registry-browser/internal/record"
)

// A case of testdata/cases.txt is a block of lines: its name, a record's
// members as JSON, and then `give NAME=VALUE`, `via WAY`, `want TEXT` (the
// whole plan, as [outline] puts it), `warn TEXT` (part of a warning) or
// `set NAMES` (the variables to set).
func cases(t testing.TB) [][]string {
	text, err := os.ReadFile("testdata/cases.txt")
	if err != nil {
		t.Fatal(err)
	}
	var blocks [][]string
	for block := range strings.SplitSeq(strings.TrimSpace(string(text)), "\n\n") {
		blocks = append(blocks, strings.Split(block, "\n"))
	}
	return blocks
}

func parse(members string) (record.Record, error) {
	r := record.Record{Source: record.Official, Name: "io.github.acme/demo-mcp", Version: "9.9.9", Status: record.Active}
	err := json.Unmarshal([]byte("{"+members+"}"), &r)
	return r, err
}

func outline(p Plan, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	if p.Entry != nil {
		return strings.Join(entry.Lines(*p.Entry), " | ")
	}
	text := string(p.Outcome)
	for _, in := range p.Missing {
		text += " " + in.Name
	}
	return text
}

func TestCases(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	for _, lines := range cases(t) {
		t.Run(lines[0], func(t *testing.T) {
			r, err := parse(lines[1])
			if err != nil {
				t.Fatal(err)
			}
			given, via := map[string]string{}, ""
			for _, line := range lines[2:] {
				verb, rest, _ := strings.Cut(line, " ")
				p, err := Make(r, via, given)
				switch verb {
				case "give":
					name, value, _ := strings.Cut(rest, "=")
					given[name] = strings.ReplaceAll(value, `\n`, "\n")
				case "via":
					via = rest
				case "want":
					if got := outline(p, err); got != rest {
						t.Errorf("with %v\n got %s\nwant %s", given, got, rest)
					}
				case "warn":
					if !strings.Contains(strings.Join(p.Warnings, "\n"), rest) {
						t.Errorf("no warning has %q: %q", rest, p.Warnings)
					}
				case "set":
					if got := strings.Join(p.Variables, " "); got != rest {
						t.Errorf("the variables are %q, want %q", got, rest)
					}
				default:
					t.Fatalf("bad line %q", line)
				}
			}
		})
	}
}

func TestKey(t *testing.T) {
	for name, want := range map[string]string{
		"io.github.acme/pvpc-mcp-server": "pvpc", "com.example/mcp": "example", "uk.co.example.api/server": "example",
		"io.github.Acme/MCP": "acme",
		"io.github.acme/A.Very_long-name-that-goes-on-and-on": "a-very-long-name-that", "x/" +
			strings.Repeat("a", 40): strings.Repeat("a", 24), "中/文": "server",
	} {
		if got := Key(record.Record{Name: name}); got != want {
			t.Errorf("%s has the key %q, want %q", name, got, want)
		}
	}
}

func TestAGivenSecretIsNeverWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`(\$\{X\}|Bearer )?zq[a-zA-Z0-9]{4,20}(\$\{X\})?`).Draw(t, "secret")
		input := rapid.SampledFrom([]string{
			`{"name":"thing","isSecret":true}`, `{"name":"thing","isSecret":true,"value":"a {thing}"}`,
			`{"name":"other","value":"{thing}","variables":{"thing":{"isSecret":true}}}`, `{"name":"api-key","value":"{thing}"}`,
		}).Draw(t, "input")
		place := rapid.SampledFrom([]string{
			`"remotes":[{"url":"https://example.com","headers":[%s]}]`, `"remotes":[{"url":"https://example.com","query":[%s]}]`,
			`"packages":[{"registryType":"npm","identifier":"a","packageArguments":[%s]}]`,
			`"packages":[{"registryType":"oci","identifier":"a","environmentVariables":[%s]}]`,
		}).Draw(t, "place")
		r, _ := parse(fmt.Sprintf(place, input))
		p, err := Make(r, "", map[string]string{"thing": secret})
		if all, _ := json.Marshal(p); err != nil || p.Entry == nil || strings.Contains(string(all), "zq") || len(p.Variables) != 1 {
			t.Fatalf("the plan is %s, %v", all, err)
		}
	})
}

func TestNoArgumentsChangeWhichPackageRuns(t *testing.T) {
	word := rapid.SampledFrom(strings.Fields("run docker npx uvx -y -i --rm -e -v -p -m -- --from --package --python --with " +
		"--network=host --odd odd demo demo@latest demo-cli other/image A {x} true"))
	argument := rapid.Custom(func(t *rapid.T) record.Input {
		optional := rapid.OneOf(rapid.Just(""), word)
		return record.Input{
			Type: rapid.SampledFrom([]string{"", "named", "positional"}).Draw(t, "type"), Name: optional.Draw(t, "name"),
			Value: record.Scalar(optional.Draw(t, "value")), Default: record.Scalar(optional.Draw(t, "default")),
			Format: rapid.SampledFrom([]string{"", "boolean"}).Draw(t, "format"), IsRequired: rapid.Bool().Draw(t, "required"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		pkg := record.Package{
			RegistryType: rapid.SampledFrom([]string{"npm", "pypi", "oci", "nuget"}).Draw(t, "type"), Identifier: "demo", Version: "1.2.3",
			RuntimeArguments: rapid.SliceOfN(argument, 0, 5).Draw(t, "arguments"), PackageArguments: rapid.SliceOfN(argument, 0, 3).Draw(t, "own"),
		}
		p, err := Make(record.Record{Name: "a/b", Status: record.Active, Packages: []record.Package{pkg}}, "", nil)
		if err != nil || p.Entry != nil && entry.Target(*p.Entry) != pkg.Target() {
			t.Fatalf("the plan is %s", outline(p, err))
		}
	})
}

// FuzzMake holds that whatever a record says, its entry runs the package that
// it declares, and nothing in it can add a line to the confirmation.
func FuzzMake(f *testing.F) {
	for _, lines := range cases(f) {
		f.Add(lines[1], "value")
	}
	f.Fuzz(func(t *testing.T, members, value string) {
		r, err := parse(members)
		if err != nil {
			return
		}
		p, err := Make(r, "", nil)
		if err != nil {
			t.Fatal(err)
		}
		given := map[string]string{}
		for _, in := range p.Missing {
			given[in.Name] = value
		}
		if p, err = Make(r, p.Via, given); err != nil || p.Entry == nil {
			return
		}
		if got := entry.Target(*p.Entry); p.Entry.URL == "" && got.ID() != p.Target.ID() {
			t.Errorf("%q runs %v, not %v", p.Entry.Args, got, p.Target)
		}
		if shown := slices.Concat(entry.Lines(*p.Entry), p.Warnings); strings.ContainsAny(strings.Join(shown, ""), "\n\r\x1b") {
			t.Errorf("the confirmation has %q", shown)
		}
	})
}
