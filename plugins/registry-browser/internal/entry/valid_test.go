package entry

import (
	"encoding/json"
	"slices"
	"testing"

	"plugdeck/sdk/claude"
)

func TestExpandFillsInWhatIsSet(t *testing.T) {
	server := claude.Server{Command: "${A}", Args: []string{"${B:-b}", "${C}", "$A", "${EMPTY:-x}"}, Env: map[string]string{"X": "${C}/${A}"}}
	got, unset := Expand(server, map[string]string{"A": "${B}", "EMPTY": ""})
	if got.Command != "${B}" || !slices.Equal(got.Args, []string{"b", "${C}", "$A", ""}) || got.Env["X"] != "${C}/${B}" {
		t.Errorf("the entry is %+v", got)
	}
	if !slices.Equal(unset, []string{"C"}) {
		t.Errorf("the unset variables are %q", unset)
	}
}

func FuzzAValidEntryHasOneThingToStart(f *testing.F) {
	for _, seed := range []string{
		`{"command":"x","url":"http://a","Command":"y"}`, `{"type":"sse","url":"http://a","command":"x"}`, `{"Command":"x"}`, `{"type":null}`,
		`{"command":"x","command":""}`, `[]`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, written []byte) {
		if server := Read(written); json.Valid(written) && Validate(written) == nil && (server.Command == "") == (server.URL == "") {
			t.Errorf("%s is valid, and is read as %+v", written, server)
		}
	})
}
