package manifest

import "testing"

func TestAScannedManifestGivesItsOwnDescription(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"a.gemspec", "  spec.description = spec.summary = \"Sends mail\"\r\n", "Sends mail"},
		{"a.gemspec", "  s.summary = \"Part of #{name}\"\n", ""},
		{"a.csproj", "<Description>Reads &amp;\n writes</Description>", "Reads & writes"},
		{"composer.json", "{\n    \"description\": \"Parses\"\n}", "Parses"},
		{"mix.exs", "      description: \"Queues jobs\",\n", "Queues jobs"},
		{"pom.xml", "<project>\n  <description>Serves</description>\n</project>", "Serves"},
		{"build.gradle", "task a {\n  description = 'One task'\n}\n", ""},
	} {
		if got := Parse(c.file, c.text).Description; got != c.want {
			t.Errorf("%q: got %q, want %q", c.text, got, c.want)
		}
	}
}
