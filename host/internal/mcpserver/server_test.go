package mcpserver

import (
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
)

func TestAFaultyHeaderAnnotationIsFoundHoweverItIsSpelled(t *testing.T) {
	for property, isFaulty := range map[string]bool{
		`{"type":"array"}`:                         false,
		`{"type":"string","x-mcp-header":"Place"}`: false,
		`{"type":"array","x-mcp-header":"Place"}`:  true,
		`{"type":"array","X-MCP-Header":"Place"}`:  true,
		`{"type":"array","\u0078-mcp-header":"P"}`: true,
	} {
		tool := mcp.NewToolWithRawSchema("find", "", []byte(`{"type":"object","properties":{"place":`+property+`}}`))
		if err := checkHeaders(&tool); (err != nil) != isFaulty {
			t.Errorf("the property %s gave %v", property, err)
		}
	}
}
