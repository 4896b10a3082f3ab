package tests

import (
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"

	"plugdeck/host/internal/rig"
)

func fetch(t *testing.T, method, address, body string, headers ...string) (status int, header http.Header, content string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
		if headers[i] == "Host" {
			request.Host = headers[i+1]
		}
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	read, _ := io.ReadAll(response.Body)
	return response.StatusCode, response.Header, string(read)
}

func TestHTTPLetsInOnlyTheTokenFromOurOwnOrigin(t *testing.T) {
	m := withFixture(t, "")
	address, _ := url.Parse(m.ServeHTTP())
	origin, token := "http://"+address.Host, address.Query().Get("token")
	_, header, _ := fetch(t, "GET", address.String(), "")
	contains(t, header.Get("Set-Cookie"), "HttpOnly", "SameSite")
	contains(t, header.Get("Content-Security-Policy"), "default-src 'none'", "script-src 'self';")
	cookie, _, _ := strings.Cut(header.Get("Set-Cookie"), ";")

	const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`
	const switchOff = "action=off&plugin=fixture"
	for _, c := range []struct {
		want               int
		method, path, body string
		headers            []string
	}{
		{200, "POST", "/mcp", initialize, []string{"Authorization", "Bearer " + token}},
		{200, "POST", "/mcp?token=" + token, initialize, nil},
		{401, "POST", "/mcp", initialize, nil},
		{401, "POST", "/mcp", initialize, []string{"Authorization", "Bearer " + token + "x"}},
		{401, "POST", "/mcp", initialize, []string{"Cookie", cookie, "Origin", origin}},
		{403, "POST", "/mcp?token=" + token, initialize, []string{"Origin", "http://example.com"}},
		{403, "POST", "/mcp?token=" + token, initialize, []string{"Host", "example.com:" + address.Port()}},
		{200, "GET", "/fixture/form", "", []string{"Cookie", cookie}},
		{404, "GET", "/fixture/none", "", []string{"Cookie", cookie}},
		{404, "GET", "/docs/browser", "", []string{"Cookie", cookie}},
		{401, "GET", "/fixture/form", "", nil},
		{401, "GET", "/?token=", "", nil},
		{200, "GET", "/plugins?" + switchOff, "", []string{"Cookie", cookie}},
		{401, "POST", "/plugins", switchOff, []string{"Origin", origin}},
		{403, "POST", "/plugins", switchOff, []string{"Cookie", cookie}},
		{403, "POST", "/plugins", switchOff, []string{"Cookie", cookie, "Origin", "http://127.0.0.1:1"}},
		{403, "POST", "/plugins", switchOff, []string{"Cookie", cookie, "Origin", "null"}},
	} {
		if status, _, body := fetch(t, c.method, origin+c.path, c.body, c.headers...); status != c.want {
			t.Errorf("%s %s %v: status %d, want %d: %.200s", c.method, c.path, c.headers, status, c.want, body)
		}
	}
	if m.Read(m.ConfigFile()) != fixtureOnly {
		t.Error("a refused request changed the configuration")
	}
}

func TestTheDashboardSaysWhenTheProjectOverrulesASwitch(t *testing.T) {
	m := withFixture(t, "")
	m.Write(".claude/plugdeck.yaml", "plugins: {fixture: {enabled: false}}")
	address, _ := url.Parse(m.ServeHTTP())
	origin := "http://" + address.Host
	_, header, _ := fetch(t, "GET", address.String(), "")
	cookie, _, _ := strings.Cut(header.Get("Set-Cookie"), ";")
	for state, want := range map[string]string{"on": "overrules that here", "off": `"fixture is off, in every project."`} {
		_, _, body := fetch(t, "POST", origin+"/plugins", "plugin=fixture&action="+state, "Cookie", cookie, "Origin", origin)
		contains(t, body, want)
	}
}

func TestAToolAnswersOverHTTP(t *testing.T) {
	m := withFixture(t, "")
	c, err := client.NewStreamableHttpClient(strings.Replace(m.ServeHTTP(), "/?", "/mcp?", 1))
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	if _, err := c.Initialize(t.Context(), mcp.InitializeRequest{}); err != nil {
		t.Fatal(err)
	}
	result, err := c.CallTool(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "echo", Arguments: map[string]string{"text": "hi"}}})
	if err != nil {
		t.Fatal(err)
	}
	contains(t, result.Content[0].(mcp.TextContent).Text, `"text":"hi"`)
}

func TestAHandlerCanTidyUpWhenTheServerIsStopped(t *testing.T) {
	m := withFixture(t, "")
	address, server := m.StartHTTP()
	c, err := client.NewStreamableHttpClient(strings.Replace(address, "/?", "/mcp?", 1))
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	if _, err := c.Initialize(t.Context(), mcp.InitializeRequest{}); err != nil {
		t.Fatal(err)
	}
	go func() {
		_, _ = c.CallTool(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "wait", Arguments: map[string]string{"text": "busy"}}})
	}()
	rig.Await(t, "the call", func() bool { return m.Read("busy") != "" })
	_ = server.Signal(os.Interrupt)
	awaitEnd(m, server.Pid)
	if got := rig.Call[map[string]string](m, "scan", "{}"); got["cancelled"] != "busy" {
		t.Errorf("the bucket has %v", got)
	}
}

func TestAPageIsMasked(t *testing.T) {
	m := withFixture(t, "")
	m.Write("saved.txt", "key & ghp_"+strings.Repeat("a1B2c3D4e5F6", 3))
	_, _, page := fetch(t, "GET", strings.Replace(m.ServeHTTP(), "/?", "/fixture/form?", 1), "")
	contains(t, page, `<p id="saved">key &amp; [REDACTED]</p>`)
}
