package tests

import (
	"os"
	"testing"

	"plugdeck/host/internal/rig"
	"plugdeck/proto"
	"plugdeck/proto/store"
)

// testdata/format-1 was written by release 0.1.0. Every later release must open it: never write it again.
func TestADataFolderOfFormat1Opens(t *testing.T) {
	m := withFixture(t, "")
	if err := os.CopyFS(m.DataDir(), os.DirFS("testdata/format-1")); err != nil {
		t.Fatal(err)
	}
	if got := rig.Call[map[string]string](m, "scan", "{}"); got["kept"] != "since format 1" {
		t.Errorf("the bucket holds %v", got)
	}
	contains(t, m.Must("usage", "--days", "65535"), "2027-01-01", "priced", "$0.0350", "unknown")
	contains(t, m.Must("doctor"), "openai (saved key)", "ok    data")
	m.Must("call", "increment", `{"key":"n"}`)
}

func TestARegistrationOfFormat1IsTakenBack(t *testing.T) {
	m := withFixture(t, "")
	m.Write(".mcp.json", `{"mcpServers":{"plugdeck":{"type":"stdio","command":"plugdeck","args":["serve"]}}}`)
	settings := m.Write(".claude/settings.json", `{"model":"x","hooks":{"Stop":[{"hooks":[{"type":"command","command":"plugdeck hook --scope project","timeout":30}]}]}}`)
	record := &proto.Batch_Write{Key: []byte(settings + " project"), Value: []byte(`{"scope":"project","project":"/any","servers":-1,"hooks":0}`)}
	if err := store.In(m.DataDir()).Bucket(".registered").Apply(t.Context(), &proto.Batch{Writes: []*proto.Batch_Write{record}}); err != nil {
		t.Fatal(err)
	}
	m.Must("unregister", "--scope", "project")
	if m.Read(".mcp.json") != "" || m.Read(settings) != `{"model":"x"}` {
		t.Errorf("left %q and %q", m.Read(".mcp.json"), m.Read(settings))
	}
}
