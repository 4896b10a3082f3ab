package registry

import (
	"strings"
	"testing"
	"time"

	"plugdeck/plugins/registry-browser/internal/record"
)

func FuzzRead(f *testing.F) {
	f.Add(`{"server":{"name":"com.example/a","description":"a\nb","packages":[{"registry_type":"oci","identifier":"a:1@b"}]}}`)
	f.Add(`{"qualifiedName":"a","connections":[{"type":"http","deploymentUrl":"x","configSchema":{"properties":{"a":{"type":["string"]}}}}]}`)
	f.Fuzz(func(t *testing.T, row string) {
		for _, read := range []func([]byte) (record.Record, bool){readOfficial, readSmithery} {
			r, ok := read([]byte(row))
			if ok && (r.Subject() == "" || len(r.Identities()) == 0 || strings.ContainsAny(r.Name+r.Title+r.Description+r.Version, "\n\x1b\u202e")) {
				t.Errorf("it was read as %+v", r)
			}
		}
	})
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for header, want := range map[string]time.Duration{"7": 7 * time.Second, "Thu, 01 Jan 2026 00:01:00 GMT": time.Minute, "soon": 0,
		"99999999999": 24 * time.Hour} {
		if got := retryAfter(header, now); got != want {
			t.Errorf("%q is %s, want %s", header, got, want)
		}
	}
}
