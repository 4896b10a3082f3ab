// Package registrytest serves both registries on loopback, as their documentation describes them.
package registrytest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// Registry is both registries, at Official and Smithery.
type Registry struct {
	Official, Smithery string

	mu        sync.Mutex
	versions  []version
	smithery  []string
	requests  []*url.URL
	intercept func(http.ResponseWriter, *http.Request) bool
	clock     time.Time
}

type version struct {
	name, version, server, status, message string
	latest                                 bool
	updated                                time.Time
}

// New starts empty registries.
func New(t testing.TB) *Registry {
	r := &Registry{clock: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /official/v0.1/servers", r.listOfficial)
	mux.HandleFunc("GET /official/v0.1/servers/{name}/versions/latest", r.getOfficial)
	mux.HandleFunc("GET /smithery/servers", r.listSmithery)
	mux.HandleFunc("GET /smithery/servers/{name...}", r.getSmithery)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.mu.Lock()
		r.requests = append(r.requests, request.URL)
		w.Header().Set("Date", r.clock.Format(http.TimeFormat))
		intercept := r.intercept
		r.mu.Unlock()
		if intercept == nil || !intercept(w, request) {
			r.mu.Lock()
			defer r.mu.Unlock()
			mux.ServeHTTP(w, request)
		}
	}))
	t.Cleanup(server.Close)
	r.Official, r.Smithery = server.URL+"/official", server.URL+"/smithery"
	return r
}

// Intercept sets a handler that sees each request first, and reports whether it has answered.
func (r *Registry) Intercept(handler func(http.ResponseWriter, *http.Request) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.intercept = handler
}

// Fail makes every request below a path prefix get a status.
func (r *Registry) Fail(prefix string, status int) {
	r.Intercept(func(w http.ResponseWriter, request *http.Request) bool {
		failing := strings.HasPrefix(request.URL.Path, prefix)
		if failing {
			w.WriteHeader(status)
		}
		return failing
	})
}

// Requests returns the requests below a path prefix since the last call.
func (r *Registry) Requests(prefix string) []*url.URL {
	r.mu.Lock()
	defer r.mu.Unlock()
	requests := slices.DeleteFunc(r.requests, func(u *url.URL) bool { return !strings.HasPrefix(u.Path, prefix) })
	r.requests = nil
	return requests
}

func (r *Registry) tick() time.Time {
	r.clock = r.clock.Add(time.Hour)
	return r.clock
}

// Publish adds server.json documents to the official registry, each as its server's latest version.
func (r *Registry) Publish(servers ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	latest := map[string]int{}
	for i, v := range r.versions {
		if v.latest {
			latest[v.name] = i
		}
	}
	for _, server := range servers {
		v := version{name: gjson.Get(server, "name").Str, version: gjson.Get(server, "version").Str, server: server, status: "active",
			latest: true, updated: r.tick()}
		if i, ok := latest[v.name]; ok {
			r.versions[i].latest = false
		}
		latest[v.name] = len(r.versions)
		r.versions = append(r.versions, v)
	}
	slices.SortStableFunc(r.versions, func(a, b version) int { return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.version, b.version)) })
}

// SetStatus changes a version's status. Deleting the latest makes another one so, if one is left.
func (r *Registry) SetStatus(name, number, status, message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	v := &r.versions[slices.IndexFunc(r.versions, func(v version) bool { return v.name == name && v.version == number })]
	v.status, v.message, v.updated = status, message, r.tick()
	other := slices.IndexFunc(r.versions, func(v version) bool { return v.name == name && v.status != "deleted" })
	if status == "deleted" && v.latest && other >= 0 {
		v.latest, r.versions[other].latest = false, true
	}
}

// SetSmithery replaces Smithery's servers, each given as its full JSON.
func (r *Registry) SetSmithery(servers ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.smithery = servers
}

func (v version) String() string {
	return fmt.Sprintf(`{"server":%s,"_meta":{"io.modelcontextprotocol.registry/official":{"status":%q,"statusMessage":%q,`+
		`"updatedAt":%q,"isLatest":%t}}}`,
		v.server, v.status, v.message, v.updated.Format(time.RFC3339), v.latest)
}

func (r *Registry) listOfficial(w http.ResponseWriter, request *http.Request) {
	query := request.URL.Query()
	limit, _ := strconv.Atoi(cmp.Or(query.Get("limit"), "30"))
	since, _ := time.Parse(time.RFC3339, query.Get("updated_since"))
	if limit > 100 || query.Has("search") && len(query.Get("search")) < 3 {
		w.WriteHeader(http.StatusUnprocessableEntity)
		return
	}
	var rows []string
	next := ""
	first, _ := slices.BinarySearchFunc(r.versions, query.Get("cursor"), func(v version, cursor string) int {
		return cmp.Compare(v.name+" "+v.version, cursor+"\x00")
	})
	for _, v := range r.versions[first:] {
		isOld := query.Get("version") == "latest" && !v.latest || v.updated.Before(since)
		isHidden := v.status == "deleted" && since.IsZero() && query.Get("include_deleted") != "true"
		if isOld || isHidden || !strings.Contains(strings.ToLower(v.name), strings.ToLower(query.Get("search"))) {
			continue
		}
		if rows = append(rows, v.String()); len(rows) == limit {
			next = v.name + " " + v.version
			break
		}
	}
	fmt.Fprintf(w, `{"servers":[%s],"metadata":{"count":%d,"nextCursor":%q}}`, strings.Join(rows, ","), len(rows), next)
}

func (r *Registry) getOfficial(w http.ResponseWriter, request *http.Request) {
	i := slices.IndexFunc(r.versions, func(v version) bool { return v.name == request.PathValue("name") && v.latest && v.status != "deleted" })
	if i < 0 {
		http.NotFound(w, request)
		return
	}
	fmt.Fprint(w, r.versions[i])
}

func (r *Registry) listSmithery(w http.ResponseWriter, request *http.Request) {
	query := request.URL.Query()
	page, _ := strconv.Atoi(query.Get("page"))
	size, _ := strconv.Atoi(query.Get("pageSize"))
	all := slices.DeleteFunc(slices.Clone(r.smithery), func(s string) bool {
		return !strings.Contains(strings.ToLower(s), strings.ToLower(query.Get("q")))
	})
	reach := all
	if !query.Has("seed") {
		reach = all[:min(len(all), 500)]
	}
	var rows []string
	for _, server := range reach[min((page-1)*size, len(reach)):min(page*size, len(reach))] {
		var fields map[string]json.RawMessage
		_ = json.Unmarshal([]byte(server), &fields) // a test's own JSON
		delete(fields, "connections")
		row, _ := json.Marshal(fields)
		rows = append(rows, string(row))
	}
	fmt.Fprintf(w, `{"servers":[%s],"pagination":{"currentPage":%d,"pageSize":%d,"totalPages":%d,"totalCount":%d}}`,
		strings.Join(rows, ","), page, size, (len(reach)+size-1)/size, len(all))
}

func (r *Registry) getSmithery(w http.ResponseWriter, request *http.Request) {
	i := slices.IndexFunc(r.smithery, func(s string) bool { return gjson.Get(s, "qualifiedName").Str == request.PathValue("name") })
	if i < 0 {
		http.NotFound(w, request)
		return
	}
	fmt.Fprint(w, r.smithery[i])
}
