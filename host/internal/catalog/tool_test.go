package catalog

import (
	"testing"

	"plugdeck/proto"
)

func TestTheCommandLineRepeatsACall(t *testing.T) {
	tool := &Tool{Name: "p_do", Plugin: &Plugin{Name: "p"}, Declared: &proto.Tool{Command: &proto.Command{Name: "do", Args: []string{"id", "more"}}}}
	for input, want := range map[string]string{
		`{"id":"a b","more":["c","d"],"dryRun":true,"max_n":-1,"keep":false}`: `p do 'a b' c d --dry-run --keep=false --max-n=-1`,
		`{"id":"a","inputs":{"K":"${V}"},"tags":["x","y"]}`:                   `p do a --inputs 'K=${V}' --tags x --tags y`,
		`{"id": "--yes"}`:       `call p_do '{"id":"--yes"}'`,
		`{"id":"a","yes":true}`: `call p_do '{"id":"a","yes":true}'`,
		`{"more":["c"]}`:        `call p_do '{"more":["c"]}'`,
		`{"deep":{"a":{}}}`:     `call p_do '{"deep":{"a":{}}}'`,
	} {
		if got := tool.CommandLine([]byte(input)); got != "plugdeck "+want {
			t.Errorf("%s gives %s", input, got)
		}
	}
}
