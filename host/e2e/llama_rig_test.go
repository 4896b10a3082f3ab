//go:build e2e

package e2e

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	"plugdeck/host/internal/rig"
)

// llamaKey is the key that the server wants.
const llamaKey = "made-up-llama-key"

// startLlama runs a real llama-server on a tiny model that talks gibberish, and returns its base_url.
// Its context is 2,048 tokens, and a byte costs about one.
func startLlama(t *testing.T, m *rig.Machine) string {
	t.Helper()
	program := needs(t, "E2E_LLAMA", "llama.cpp's llama-server")
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_, port, _ := net.SplitHostPort(free.Addr().String())
	_ = free.Close()
	server := m.Command(program, "-m", m.Write(m.Tmp+"/tiny.gguf", string(tinyModel())), "--host", "127.0.0.1", "--port", port,
		"-c", "2048", "-np", "1", "-n", "200", "-t", "1", "--seed", "1", "--chat-template", "chatml", "--api-key", llamaKey)
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	rig.Await(t, "llama-server", func() bool {
		response, err := http.Get("http://127.0.0.1:" + port + "/health")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return "http://127.0.0.1:" + port + "/v1"
}

// gguf writes GGUF's little-endian values. A string has its length before it.
type gguf struct{ bytes.Buffer }

func (g *gguf) put(values ...any) {
	for _, value := range values {
		if text, ok := value.(string); ok {
			g.put(uint64(len(text)), []byte(text))
		} else {
			_ = binary.Write(g, binary.LittleEndian, value)
		}
	}
}

func (g *gguf) align() { g.Write(make([]byte, -g.Len()&31)) }

// tinyModel is a llama of one block with small random weights. Every token's
// first dimension is 1, through which the output layer keeps it to letters.
func tinyModel() []byte {
	const width, hidden = 64, 128
	const typeUint32, typeInt32, typeFloat32, typeString, typeArray = uint32(4), uint32(5), uint32(6), uint32(8), uint32(9)
	tokens, kinds := []any{"<unk>", "<s>", "</s>"}, []int32{2, 3, 3}
	for b := range 256 {
		tokens, kinds = append(tokens, fmt.Sprintf("<0x%02X>", b)), append(kinds, 6)
	}
	tokens, kinds = append(tokens, "▁"), append(kinds, 1)
	size := uint64(len(tokens))

	random := rand.New(rand.NewPCG(1, 1))
	var directory, data gguf
	tensors := uint64(0)
	tensor := func(name string, rows uint64, columns uint64, first func(row uint64) float32) {
		weights := slices.Repeat([]float32{1}, int(max(rows, 1)*columns))
		for i := range rows * columns {
			weights[i] = float32(random.NormFloat64() * 0.02)
			if first != nil && i%columns == 0 {
				weights[i] = first(i / columns)
			}
		}
		directory.put(name + ".weight")
		if rows == 0 {
			directory.put(uint32(1), columns)
		} else {
			directory.put(uint32(2), columns, rows)
		}
		directory.put(uint32(0), uint64(data.Len()))
		data.put(weights)
		data.align()
		tensors++
	}
	tensor("token_embd", size, width, func(uint64) float32 { return 1 })
	tensor("output", size, width, func(token uint64) float32 {
		if token >= 3 && token < 131 && strings.ContainsRune(`abcdefghijklmnopqrstuvwxyz "]}`, rune(token-3)) {
			return 0
		}
		return -4
	})
	for _, name := range []string{"output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"} {
		tensor(name, 0, width, nil)
	}
	for _, name := range []string{"q", "k", "v", "output"} {
		tensor("blk.0.attn_"+name, width, width, nil)
	}
	tensor("blk.0.ffn_gate", hidden, width, nil)
	tensor("blk.0.ffn_up", hidden, width, nil)
	tensor("blk.0.ffn_down", width, hidden, nil)

	metadata := [][]any{
		{"general.architecture", typeString, "llama"},
		{"llama.context_length", typeUint32, uint32(2048)},
		{"llama.embedding_length", typeUint32, uint32(width)},
		{"llama.feed_forward_length", typeUint32, uint32(hidden)},
		{"llama.block_count", typeUint32, uint32(1)},
		{"llama.attention.head_count", typeUint32, uint32(2)},
		{"llama.attention.layer_norm_rms_epsilon", typeFloat32, float32(1e-5)},
		{"tokenizer.ggml.model", typeString, "llama"},
		append([]any{"tokenizer.ggml.tokens", typeArray, typeString, size}, tokens...),
		{"tokenizer.ggml.scores", typeArray, typeFloat32, size, make([]float32, size)},
		{"tokenizer.ggml.token_type", typeArray, typeInt32, size, kinds},
	}
	var file gguf
	file.put([]byte("GGUF"), uint32(3), tensors, uint64(len(metadata)))
	file.put(slices.Concat(metadata...)...)
	file.Write(directory.Bytes())
	file.align()
	return append(file.Bytes(), data.Bytes()...)
}
