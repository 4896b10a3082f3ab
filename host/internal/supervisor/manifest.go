package supervisor

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	wire "google.golang.org/protobuf/proto"

	"plugdeck/proto"
	"plugdeck/sdk/edit"
)

const (
	cacheFormat = 1
	// retryAfter is how long a plugin that gave no manifest is left alone before it is asked again.
	retryAfter = 30 * time.Second
)

// ErrStarting is the cause while a plugin has not described itself yet.
var ErrStarting = errors.New("has not answered yet")

// description is the latest attempt to get a plugin's manifest.
type description struct {
	mu       sync.Mutex
	done     chan struct{}
	next     time.Time
	failures int
	manifest *proto.Manifest
	err      error
}

// Manifest returns the manifest, from the cache or else from the plugin. If ctx
// ends first, the error is [ErrStarting] and the attempt goes on.
func (p *Plugin) Manifest(ctx context.Context) (*proto.Manifest, error) {
	manifest, done, err := p.known()
	if manifest != nil || err != nil {
		return manifest, err
	}
	select {
	case <-done:
		manifest, _, err = p.known()
		return manifest, err
	case <-ctx.Done():
		return nil, fmt.Errorf("the plugin %s (%s) %w", p.spec.Name, p.spec.Path, ErrStarting)
	}
}

// Recovered reports whether a plugin that gave no manifest has given one since it was last asked.
func (p *Plugin) Recovered() bool {
	manifest, _, _ := p.known()
	d := &p.describing
	d.mu.Lock()
	defer d.mu.Unlock()
	if manifest == nil || d.failures == 0 {
		return false
	}
	d.failures = 0
	return true
}

// known returns the latest result, and begins an attempt if one is due. Each
// failure doubles the time to the next.
func (p *Plugin) known() (_ *proto.Manifest, done <-chan struct{}, _ error) {
	d := &p.describing
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.manifest == nil && !time.Now().Before(d.next) {
		d.next = time.Now().Add(retryAfter << min(d.failures, 7))
		if d.manifest = p.cached(); d.manifest != nil {
			d.err = nil
		} else {
			d.done = p.describeInBackground()
		}
	}
	return d.manifest, d.done, d.err
}

func (p *Plugin) describeInBackground() (done chan struct{}) {
	done = make(chan struct{})
	go func() {
		defer close(done)
		manifest, err := p.Describe(context.Background())
		d := &p.describing
		d.mu.Lock()
		defer d.mu.Unlock()
		d.manifest, d.err = manifest, err
		if err != nil {
			d.failures++
		}
	}()
	return done
}

// Describe starts the plugin and asks it for its manifest, whatever is cached.
func (p *Plugin) Describe(ctx context.Context) (*proto.Manifest, error) {
	process, err := p.acquire(ctx)
	if err != nil {
		return nil, err
	}
	defer p.release(false)
	ctx, cancel := context.WithTimeoutCause(ctx, StartTimeout, errors.New("it gave no manifest"))
	defer cancel()
	manifest, err := process.client.Describe(ctx, &proto.DescribeRequest{})
	if err != nil {
		return nil, p.explain(ctx, process, err)
	}
	if encoded, err := wire.Marshal(manifest); err == nil {
		p.writeCache("manifest", encoded)
	}
	return manifest, nil
}

// MarkSlow tells other hosts that the plugin kept this one waiting.
func (p *Plugin) MarkSlow() { p.writeCache("slow", nil) }

// Slow reports whether the plugin has lately kept a host waiting, and has not answered since.
func (p *Plugin) Slow() bool {
	info, err := os.Stat(p.cacheFile("slow"))
	if err != nil || time.Since(info.ModTime()) > retryAfter {
		return false
	}
	_, current := p.readCache("slow")
	return current && p.cached() == nil
}

// Cached returns the manifest that a plugin last gave, or nil if it has been rebuilt since. It starts nothing.
func (s *Supervisor) Cached(spec Spec) *proto.Manifest {
	return (&Plugin{owner: s, spec: spec}).cached()
}

func (p *Plugin) cached() *proto.Manifest {
	manifest := &proto.Manifest{}
	if encoded, ok := p.readCache("manifest"); !ok || wire.Unmarshal(encoded, manifest) != nil {
		return nil
	}
	return manifest
}

func (p *Plugin) cacheFile(kind string) string {
	return filepath.Join(p.owner.cacheDir, fmt.Sprintf("%s-%.6x.%s", p.spec.Name, sha256.Sum256([]byte(p.spec.Path)), kind))
}

// cacheHeader ties an entry to one build, and shows damage.
func (p *Plugin) cacheHeader(body []byte) []byte {
	return fmt.Appendf(nil, "%d %d %s %s %.8x", cacheFormat, proto.Version, p.spec.build, p.spec.SHA256, sha256.Sum256(body))
}

func (p *Plugin) readCache(kind string) (body []byte, current bool) {
	content, _ := os.ReadFile(p.cacheFile(kind))
	header, body, _ := bytes.Cut(content, []byte("\n"))
	return body, bytes.Equal(header, p.cacheHeader(body))
}

// writeCache only logs a failure, which costs the next host some time and nothing else.
func (p *Plugin) writeCache(kind string, body []byte) {
	if err := edit.Write(p.cacheFile(kind), append(append(p.cacheHeader(body), '\n'), body...), 0o600); err != nil {
		p.owner.log.Debug("the manifest was not cached", "plugin", p.spec.Name, "error", err)
	}
}
