package rig

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// Modern is the revision of MCP that has no initialize.
const Modern = "2026-07-28"

// Message is any JSON-RPC message.
type Message struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   json.RawMessage `json:"error,omitempty"`
}

// Client talks to `plugdeck serve` over stdio in raw JSON-RPC, so that tests see what is on the wire.
type Client struct {
	m       *Machine
	Command *exec.Cmd
	// Greeting is the result of initialize or server/discover.
	Greeting json.RawMessage
	// Incoming has the server's notifications and requests.
	Incoming chan Message

	meta    string
	stdin   io.WriteCloser
	mu      sync.Mutex
	nextID  int
	waiting map[string]chan Message
	log     bytes.Buffer
	ended   chan struct{}
}

// Serve starts a host and greets it in a revision of MCP. capabilities is a JSON object.
func (m *Machine) Serve(revision, capabilities string) *Client {
	m.T.Helper()
	m.Warm()
	c := &Client{
		m: m, Command: m.Command(m.Executable, "serve"),
		Incoming: make(chan Message, 10_000), waiting: map[string]chan Message{}, ended: make(chan struct{}),
	}
	stdin, inErr := c.Command.StdinPipe()
	stdout, outErr := c.Command.StdoutPipe()
	c.stdin, c.Command.Stderr = stdin, logWriter{c}
	if err := errors.Join(inErr, outErr, c.Command.Start()); err != nil {
		m.T.Fatal(err)
	}
	go c.listen(stdout)
	m.T.Cleanup(c.Close)
	const info = `{"name":"rig","version":"1"}`
	if revision == Modern {
		c.meta = fmt.Sprintf(`"io.modelcontextprotocol/protocolVersion":%q,"io.modelcontextprotocol/clientInfo":%s,`+
			`"io.modelcontextprotocol/clientCapabilities":%s`, revision, info, capabilities)
		c.Greeting = c.Request("server/discover", "", "").Result
		return c
	}
	params := fmt.Sprintf(`"protocolVersion":%q,"clientInfo":%s,"capabilities":%s`, revision, info, capabilities)
	c.Greeting = c.Request("initialize", params, "").Result
	c.Send(Message{Method: "notifications/initialized"})
	return c
}

type logWriter struct{ *Client }

func (w logWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.log.Write(data)
}

// Log returns what the host has written to standard error.
func (c *Client) Log() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.log.String()
}

func (c *Client) listen(stdout io.Reader) {
	defer close(c.ended)
	for lines := bufio.NewReader(stdout); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			_ = c.Command.Wait()
			return
		}
		var message Message
		if err := json.Unmarshal(line, &message); err != nil {
			c.m.T.Errorf("the host wrote a line that is not JSON-RPC: %q", line)
		}
		c.mu.Lock()
		to := c.waiting[string(message.ID)]
		if message.Method != "" || to == nil {
			to = c.Incoming
		} else {
			delete(c.waiting, string(message.ID))
		}
		c.mu.Unlock()
		to <- message
	}
}

// Close ends the host's input, and waits for it to exit.
func (c *Client) Close() {
	_ = c.stdin.Close()
	<-c.ended
}

// Send writes a message.
func (c *Client) Send(message Message) {
	message.JSONRPC = "2.0"
	_, _ = c.stdin.Write(append(encode(message), '\n')) // a dead host shows as a missing reply
}

func members(texts ...string) string { return strings.Trim(strings.Join(texts, ","), ",") }

// Start sends a request. params and meta are members of a JSON object, or empty.
func (c *Client) Start(method, params, meta string) (id json.RawMessage, reply <-chan Message) {
	replies := make(chan Message, 1)
	c.mu.Lock()
	c.nextID++
	id = encode(c.nextID)
	c.waiting[string(id)] = replies
	c.mu.Unlock()
	if meta = members(c.meta, meta); meta != "" {
		params = members(params, `"_meta":{`+meta+`}`)
	}
	c.Send(Message{ID: id, Method: method, Params: json.RawMessage("{" + params + "}")})
	return id, replies
}

// Await returns the next message of a channel, or an error message if the host has ended or hangs.
func (c *Client) Await(from <-chan Message) Message {
	select {
	case message := <-from:
		return message
	case <-c.ended:
		if len(from) > 0 {
			return <-from
		}
		return Message{Error: json.RawMessage(`"the host has ended"`)}
	case <-time.After(Patience):
		return Message{Error: json.RawMessage(`"no answer"`)}
	}
}

// Request sends a request and waits for its reply.
func (c *Client) Request(method, params, meta string) Message {
	_, reply := c.Start(method, params, meta)
	return c.Await(reply)
}

// Tools returns the names of the listed tools, in order.
func (c *Client) Tools() []string {
	var list struct{ Tools []struct{ Name string } }
	_ = json.Unmarshal(c.Request("tools/list", "", "").Result, &list)
	var names []string
	for _, tool := range list.Tools {
		names = append(names, tool.Name)
	}
	return names
}

// CallParams returns the params of a tools/call. input is JSON text, or a value that encodes to it.
func CallParams(tool string, input any) string {
	return fmt.Sprintf(`"name":%q,"arguments":%s`, tool, encode(input))
}

// Call calls a tool, and returns its structured result or its error.
func (c *Client) Call(tool string, input any) (json.RawMessage, error) {
	return Outcome(c.Request("tools/call", CallParams(tool, input), ""))
}

// Outcome reads the reply to a tools/call.
func Outcome(reply Message) (json.RawMessage, error) {
	var result struct {
		Content           []struct{ Text string }
		StructuredContent json.RawMessage
		IsError           bool
	}
	if json.Unmarshal(reply.Result, &result) != nil || len(result.Content) == 0 {
		return nil, fmt.Errorf("no tool result: %s%s", reply.Result, reply.Error)
	}
	if result.IsError {
		return nil, errors.New(result.Content[0].Text)
	}
	return result.StructuredContent, nil
}
