package transcript

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"
)

const sample = `{"type":"user","sessionId":"s","cwd":"/p","timestamp":"2026-03-01T12:00:00Z","message":{"content":"a prompt é"}}
{"type":"assistant","sessionId":"s","timestamp":"2026-03-01T12:00:02Z","message":{"content":[{"type":"tool_use","id":"a","name":"Bash","input":{"command":"echo \"}\\"}}]}}
{"type":"assistant","message":{"content":[{"type":"tool_use","id":"torn"}{"type":"user","sessionId":"s","message":{"content":[{"type":"tool_result","tool_use_id":"a","is_error":true,"content":"Exit code 2"}]}}

{"type":"assistant","sessionId":"s","timestamp":"2026-03-01T12:00:01Z","message":{"content":[{"type":"tool_use","id":"b","name":"Read","input":{"file_path":"f"}}]}}
`

func TestAFileGivesTheSameWhereverItWasCaughtMidWrite(t *testing.T) {
	path, reader := filepath.Join(t.TempDir(), "s.jsonl"), NewReader()
	for cut := range len(sample) + 1 {
		var position Position
		seen := map[string]bool{}
		for _, text := range []string{sample[:cut], sample} {
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			if err := reader.Read(t.Context(), File{Path: path, Size: int64(len(text))}, position, func(b *Batch) error {
				for _, op := range b.Operations {
					if op.Tool != "" {
						seen[fmt.Sprint(op.ID, " ", op.Subject, " ", op.At-b.Born)] = true
					}
					if op.ExitCode != nil {
						seen[fmt.Sprint(op.ID, " exit ", *op.ExitCode)] = true
					}
				}
				for _, prompt := range b.Prompts {
					seen[prompt.Text] = true
				}
				position = b.Position
				return nil
			}); err != nil {
				t.Fatal(err)
			}
		}
		const want = `map[a echo "}\ 2000000:true a exit 2:true a prompt é:true b /p/f 2000000:true] 1`
		if got := fmt.Sprint(seen, position.Damaged); got != want || position.Offset != int64(len(sample)) {
			t.Fatalf("cut at %d, and ending at %d:\n%s", cut, position.Offset, got)
		}
	}
}

func TestCuttingStringsLeavesValidJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", `\"`, `\\`, `\u00e9`, `\n`, "é", "😀", "}"}
	for range 20 {
		var long strings.Builder
		for long.Len() < longString+100 {
			long.WriteString(pieces[random.IntN(len(pieces))])
		}
		var cutter stringCutter
		var out []byte
		for rest := []byte(`{"long":"` + long.String() + `","short":"kept"}`); len(rest) > 0; {
			n := min(len(rest), 1+random.IntN(9000))
			out, rest = cutter.append(out, rest[:n]), rest[n:]
		}
		var got struct{ Long, Short string }
		if err := json.Unmarshal(out, &got); err != nil || !utf8.Valid(out) || got.Short != "kept" || !cutter.cut || len(out) > longString+50 {
			t.Fatalf("%d bytes that end in %q: %v", len(out), out[len(out)-60:], err)
		}
	}
}

// The outline must accept all JSON, find its values, and reject each of its beginnings.
func FuzzOutline(f *testing.F) {
	for line := range strings.Lines(sample) {
		f.Add([]byte(line), uint(40))
	}
	f.Add([]byte(` [ 1e+5, -0.5E3, true, null, {"a" : [[], {}], "b\\":"\\\""} ] `), uint(7))
	f.Fuzz(func(t *testing.T, text []byte, cut uint) {
		var o outline
		newParser(new(Batch), &o).line(line{text: text})
		root, ok := o.parse(text)
		if !json.Valid(text) {
			return
		}
		if !ok {
			t.Fatal("valid JSON was rejected")
		}
		var elements []json.RawMessage
		if json.Unmarshal(text, &elements) == nil {
			for _, child := range root.children() {
				if !bytes.Equal(child.raw(), elements[0]) {
					t.Fatalf("got the element %s, not %s", child.raw(), elements[0])
				}
				elements = elements[1:]
			}
			if len(elements) > 0 {
				t.Fatalf("missed %s", elements)
			}
		}
		if text = bytes.TrimSpace(text); text[0] == '{' {
			if start := lastObject(append([]byte(`{"torn":"x`), text...)); start != len(`{"torn":"x`) {
				t.Fatalf("after a torn record it starts at %d", start)
			}
			if _, ok := o.parse(text[:cut%uint(len(text))]); ok {
				t.Fatal("a torn record was accepted")
			}
		}
	})
}
