package plugin

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	registrybrowser "plugdeck/plugins/registry-browser"
	"plugdeck/plugins/registry-browser/internal/tools"
	"plugdeck/plugins/registry-browser/registrytest"
	"plugdeck/sdk"
	"plugdeck/sdk/sdktest"
	"plugdeck/sdk/sqlite"
)

func TestSyncPagesToAnEmptyLastPageAndThenAsksOnlyForChanges(t *testing.T) {
	w := newWorld(t, many(200)...)
	var heard atomic.Bool
	w.OnProgress = func(done, _ float64, _ string) { heard.Store(heard.Load() || done > 0) }
	if result := w.sync(); result.Servers != 200 || !result.Index[0].Complete || !heard.Load() {
		t.Errorf("the first sync gave %+v, with progress %t", result, heard.Load())
	}
	if pages := w.Requests("/official"); len(pages) != 3 {
		t.Errorf("it asked for %v", pages)
	}
	w.Publish(registrytest.NPM("io.github.bulk/filler0001", "2.0.0", "Now about otters"), registrytest.NPM(weather, "1.0.0", "Forecasts"))
	if result := w.sync(); result.Servers != 201 || result.Fetched > 3 {
		t.Errorf("the second sync gave %+v", result)
	}
	w.wantFound("otters", "io.github.bulk/filler0001")
}

func TestSyncCountsANameInBothRegistriesOnce(t *testing.T) {
	w := newWorld(t, registrytest.NPM(weather, "1.0.0", "Forecasts"))
	w.SetSmithery(hosted, `{"qualifiedName":"com.example/weather"}`, `{"qualifiedName":"gone","inactive":true}`)
	if result := w.sync(); result.Servers != 2 {
		t.Errorf("the sync gave %+v", result)
	}
}

func TestSyncPagesSmitheryPast500AndDropsWhatLeftItsList(t *testing.T) {
	w := newWorld(t)
	servers := []string{hosted}
	for i := range 550 {
		servers = append(servers, fmt.Sprintf(`{"qualifiedName":"bulk/s%d","description":null}`, i))
	}
	w.SetSmithery(servers...)
	if result := w.sync(); result.Servers != 551 || !result.Index[1].Complete {
		t.Errorf("the sync gave %+v", result)
	}
	w.SetSmithery(servers[1:]...)
	w.sync()
	w.wantFound("tides")
}

func TestAListThatStopsShortIsIncompleteAndDropsNothing(t *testing.T) {
	w := newWorld(t)
	w.SetSmithery(hosted)
	w.sync()
	w.Intercept(func(rw http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/smithery/servers" {
			fmt.Fprint(rw, `{"servers":[{"qualifiedName":"other"}],"pagination":{"totalPages":1,"totalCount":9000}}`)
		}
		return r.URL.Path == "/smithery/servers"
	})
	if state := w.sync().Index[1]; state.Complete || state.Total != 9000 || state.Servers != 2 {
		t.Errorf("the state is %+v", state)
	}
	if result := w.search("tides"); len(result.Servers) != 1 || !result.Index[1].Live {
		t.Errorf("the search gave %+v", result)
	}
}

func TestSmitheryGetsItsKeyAndNobodyElseDoes(t *testing.T) {
	w := newWorld(t, notes)
	w.SetSmithery(hosted)
	w.Intercept(func(rw http.ResponseWriter, r *http.Request) bool {
		key := r.Header.Get("Authorization")
		if strings.HasPrefix(r.URL.Path, "/official") && key != "" {
			t.Error("the official registry was sent a key")
		}
		refused := strings.HasPrefix(r.URL.Path, "/smithery") && key != "Bearer right"
		if refused {
			rw.WriteHeader(http.StatusUnauthorized)
		}
		return refused
	})
	if result := w.sync(); result.Servers != 1 || !strings.Contains(result.Index[1].Problem, "set SMITHERY_API_KEY") {
		t.Errorf("without a key: %+v", result)
	}
	w.Requests("")
	if result := w.search("notes"); len(result.Servers) != 1 || result.Index[1].Problem == "" || len(w.Requests(""))+len(w.PendingJobs()) > 0 {
		t.Errorf("a search asked again, or gave %+v", result)
	}
	t.Setenv("CLAUDE_CP_SMITHERY_API_KEY", "right")
	w.wantFound("tides", "acme/tides")
	t.Setenv("SMITHERY_API_KEY", "wrong")
	wantIn(t, w.sync().Index[1].Problem, "refused the key")
}

func TestSyncWaitsOutARateLimit(t *testing.T) {
	w := newWorld(t, many(150)...)
	var limited, told atomic.Bool
	w.OnProgress = func(_, _ float64, message string) { told.Store(told.Load() || strings.Contains(message, "waiting 2s")) }
	w.Intercept(func(rw http.ResponseWriter, r *http.Request) bool {
		if !r.URL.Query().Has("cursor") || limited.Swap(true) {
			return false
		}
		rw.Header().Set("Retry-After", "2")
		rw.WriteHeader(http.StatusTooManyRequests)
		return true
	})
	if result := w.sync(); result.Servers != 150 || !told.Load() {
		t.Errorf("the sync gave %+v, and told of its wait: %t", result, told.Load())
	}
}

func TestALongRateLimitEndsTheSyncAndHoldsOffTheNext(t *testing.T) {
	w := newWorld(t, many(150)...)
	w.Intercept(func(rw http.ResponseWriter, r *http.Request) bool {
		if r.URL.Query().Has("cursor") {
			rw.Header().Set("Retry-After", "3600")
			rw.WriteHeader(http.StatusTooManyRequests)
		}
		return r.URL.Query().Has("cursor")
	})
	if state := w.sync().Index[0]; state.Complete || state.Servers != 100 || !strings.Contains(state.Problem, "429") {
		t.Errorf("the state is %+v", state)
	}
	w.search("filler")
	if len(w.PendingJobs()) > 0 {
		t.Error("a search started another sync")
	}
}

// stopHalfWay cancels a sync as it asks for its second page.
func (w *world) stopHalfWay() {
	ctx, cancel := context.WithCancel(w.t.Context())
	window := w.Window(New())
	window.Options, window.Context = w.Options, ctx
	w.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Query().Has("cursor") {
			cancel()
			<-r.Context().Done()
		}
		return ctx.Err() != nil
	})
	if _, err := sdktest.Call[registrybrowser.SyncResult](window, "registry_sync", nil); err == nil {
		w.t.Fatal("the sync was not stopped")
	}
	w.Intercept(nil)
	w.Requests("")
}

func TestSyncResumesAndMissesNoChangeMadeMeanwhile(t *testing.T) {
	w := newWorld(t, many(250)...)
	w.stopHalfWay()
	// One row that the sync has passed changes, and later one that it has yet to reach.
	w.SetStatus("io.github.bulk/filler0000", "1.0.0", "deleted", "")
	w.SetStatus("io.github.bulk/filler0200", "1.0.0", "deleted", "")
	if result := w.sync(); result.Servers != 249 || result.Fetched != 150 {
		t.Errorf("the resumed sync gave %+v", result)
	}
	if result := w.sync(); result.Servers != 248 {
		t.Errorf("the sync gave %+v", result)
	}
}

func TestSyncStartsOverWhenItsCursorHasExpired(t *testing.T) {
	w := newWorld(t, many(150)...)
	w.stopHalfWay()
	var refused atomic.Bool
	w.Intercept(func(rw http.ResponseWriter, _ *http.Request) bool {
		first := !refused.Swap(true)
		if first {
			rw.WriteHeader(http.StatusBadRequest)
		}
		return first
	})
	if result := w.sync(); result.Servers != 150 || result.Fetched != 150 {
		t.Errorf("the sync gave %+v", result)
	}
}

func TestSyncFollowsDeprecationAndDeletion(t *testing.T) {
	w := synced(t, registrytest.NPM(weather, "1.0.0", "Forecasts"), registrytest.NPM(weather, "2.0.0", "Forecasts"),
		registrytest.NPM("com.example/rain", "1.0.0", "Forecasts"))
	w.SetStatus("com.example/rain", "1.0.0", "deprecated", "Use weather")
	w.SetStatus(weather, "2.0.0", "deleted", "")
	w.sync()
	if found := w.search("forecasts").Servers; len(found) != 2 || found[0].Version != "1.0.0" || found[0].Name != weather ||
		found[1].Status != "deprecated" {
		t.Errorf("the search gave %+v", found)
	}
	w.SetStatus(weather, "1.0.0", "deleted", "")
	if result := w.sync(); result.Servers != 1 || result.Index[0].Servers != 1 {
		t.Errorf("the sync gave %+v", result)
	}
	w.wantFound("weather forecasts", "com.example/rain")
	w.SetStatus(weather, "1.0.0", "active", "")
	w.sync()
	w.wantFound("weather", weather)
}

func TestRepliesThatAreNoListAreNamedAndEmptyNothing(t *testing.T) {
	w := withWeather(t)
	for reply, want := range map[string]string{
		`<html>Log in</html>`: "not a registry's JSON", `{"error":"x"}`: "no list of servers", `{"servers":[1,2]}`: "none of its records",
		`{"servers":[],"metadata":{"nextCursor":"again"}}`: "does not end",
	} {
		w.Intercept(func(rw http.ResponseWriter, r *http.Request) bool {
			if strings.HasPrefix(r.URL.Path, "/official") {
				fmt.Fprint(rw, reply)
			}
			return strings.HasPrefix(r.URL.Path, "/official")
		})
		if result := w.sync(); result.Servers != 2 || !strings.Contains(result.Index[0].Problem, want) {
			t.Errorf("%s gave %+v", reply, result)
		}
	}
	w.Fail("", http.StatusNotFound)
	w.fails("registry_sync", nil, "no registry answered (official: it answered 404")
}

func TestAnotherURLReplacesTheIndex(t *testing.T) {
	w := withWeather(t)
	other := newWorld(t, registrytest.NPM("com.example/rain", "1.0.0", "Forecasts"))
	w.Options = tools.Options{OfficialURL: other.Official, SmitheryURL: "off"}
	if result := w.sync(); result.Servers != 1 || len(result.Index) != 1 {
		t.Errorf("the sync gave %+v", result)
	}
	w.Options = tools.Options{OfficialURL: "example.com", SmitheryURL: "off"}
	w.fails("registry_sync", nil, "options.official_url must be")
}

func TestADamagedOrMissingIndexIsFilledAgain(t *testing.T) {
	w := synced(t, many(150)...)
	path := filepath.Join(w.DataDir, "index.db")
	for _, harm := range []func() error{
		func() error { return os.Truncate(path, 20_000) },
		func() error { return os.WriteFile(path, []byte(strings.Repeat("rubbish", 999)), 0o600) },
		func() error { return sqlite.Remove(path) },
	} {
		if err := harm(); err != nil {
			t.Fatal(err)
		}
		if result := w.sync(); result.Servers != 150 {
			t.Errorf("the sync gave %+v", result)
		}
	}
}

// bucket runs do on the plugin's bucket.
func (w *world) bucket(do func(context.Context, sdk.Bucket) error) {
	plugin := New()
	plugin.Tools = []sdk.Tool{{Name: "reach", Description: "Reach the bucket.",
		Handler: sdk.Func(func(ctx context.Context, call *sdk.Call, _ struct{}) (struct{}, error) {
			return struct{}{}, do(ctx, call.Bucket)
		})}}
	sdktest.Must[struct{}](w.Window(plugin), "reach", nil)
}

func TestNothingIsFetchedBeforeFirstUse(t *testing.T) {
	w := newWorld(t, notes)
	for _, page := range []string{"browser", "studio"} {
		if _, err := w.Show(page, url.Values{}); err != nil {
			t.Fatal(err)
		}
	}
	if requests, jobs := w.Requests(""), w.PendingJobs(); len(requests)+len(jobs) > 0 {
		t.Errorf("it fetched %v and started %v", requests, jobs)
	}
	w.setState(`{"mcpServers":{"mine":{"command":"mine"}}}`)
	if _, err := w.Show("studio", url.Values{}); err != nil || len(w.PendingJobs()) != 1 {
		t.Errorf("with a server to audit, Studio gave %v and started %v", err, w.PendingJobs())
	}
}
