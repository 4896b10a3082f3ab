//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
)

// notApplicable gives the reason why a scenario, or one check of it, may fail. Any other failure is a fault.
var notApplicable = map[string]string{
	`^(resources|prompts|completion)-|^caching/.*-(prompts|resources)-`:       "plugdeck has no resources, nor the prompts that they name",
	`^logging-|^tools-call-with-logging`:                                      "logs go to standard error, not to the client",
	`^tools-call-(image|audio|embedded-resource|mixed-content)`:               "every result is one JSON object",
	`^tools-call-sampling|^input-required-result-basic-(sampling|list-roots)`: "plugins ask the host's model service, and are told their project",
	`^(tools-call-)?elicitation|^input-required-result-`:                      "they script forms of their own; a plugin's one question is a confirmation, which host/tests covers",
	`^server-stateless/.*(undeclared|missing)-capability`:                     "no tool needs a capability: without elicitation the result gives a command",
	`^json-schema-2020-12|^http-custom-header-server-validation`:              "they need a hand-written schema, and the sdk makes schemas from structs",
}

func TestTheOfficialConformanceSuite(t *testing.T) {
	node := needs(t, "E2E_NODE", "Node.js 24")
	modules := needs(t, "E2E_CONFORMANCE", "the MCP conformance suite")
	m := withFixture(t)
	endpoint := withToken(t, m.ServeHTTP()) + "/mcp"

	both := []string{"tools-list", "tools-call-simple-text", "tools-call-error", "tools-call-with-progress", "server-sse-multiple-streams", "dns-rebinding-protection"}
	for _, suite := range []struct {
		release  string
		flags    []string
		required []string
	}{
		{"stable", nil, append([]string{"server-initialize", "ping"}, both...)},
		{"next", []string{"--spec-version", "2026-07-28"}, append([]string{"server-stateless", "http-header-validation", "caching"}, both...)},
	} {
		t.Run(suite.release, func(t *testing.T) {
			dir := t.TempDir()
			args := []string{filepath.Join(modules, suite.release, "dist/index.js"), "server", "--url", endpoint, "--suite", "all", "-o", dir}
			output, _ := m.Command(node, append(args, suite.flags...)...).CombinedOutput() // it exits 1 for what is not applicable
			passed, excused := readChecks(t, dir)
			for _, scenario := range suite.required {
				if passed[scenario] == 0 {
					t.Fatalf("no check of %s passed:\n%s", scenario, output)
				}
				t.Logf("%s: %d passed", scenario, passed[scenario])
			}
			for _, reason := range slices.Sorted(maps.Keys(excused)) {
				t.Logf("not applicable, since %s: %v", reason, slices.Compact(excused[reason]))
			}
		})
	}
}

// withToken returns the address of a proxy that adds the host's token, which the suite has no way to send, and changes nothing else.
func withToken(t *testing.T, host string) string {
	address, _ := url.Parse(host)
	forward := &httputil.ReverseProxy{FlushInterval: -1, Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host = "http", address.Host
		r.Out.Header.Set("Authorization", "Bearer "+address.Query().Get("token"))
	}}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// net/http closes a request's body when the answer begins. If the proxy
		// has not seen the body's end by then, it cuts the answer short.
		body, err := io.ReadAll(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}

// readChecks returns the number of passes by scenario, and the scenarios that were excused by reason.
func readChecks(t *testing.T, dir string) (passed map[string]int, excused map[string][]string) {
	passed, excused = map[string]int{}, map[string][]string{}
	files, _ := filepath.Glob(dir + "/*/checks.json")
	for _, file := range files {
		scenario := regexp.MustCompile(`^server-|-\d{4}-\d\d-\d\dT.*`).ReplaceAllString(filepath.Base(filepath.Dir(file)), "")
		var checks []struct{ ID, Status, ErrorMessage string }
		if content, _ := os.ReadFile(file); json.Unmarshal(content, &checks) != nil {
			t.Fatalf("%s is not a list of checks", file)
		}
		for _, check := range checks {
			switch reason := excuse(scenario + "/" + check.ID); {
			case check.Status == "SUCCESS":
				passed[scenario]++
			case check.Status == "FAILURE" && reason != "":
				excused[reason] = append(excused[reason], scenario)
			case check.Status == "FAILURE":
				t.Errorf("%s/%s: %s", scenario, check.ID, check.ErrorMessage)
			}
		}
	}
	return passed, excused
}

func excuse(check string) string {
	for _, pattern := range slices.Sorted(maps.Keys(notApplicable)) {
		if regexp.MustCompile(pattern).MatchString(check) {
			return notApplicable[pattern]
		}
	}
	return ""
}
