// Package stores has the plugin's options, and opens its two databases.
package stores

import (
	"context"
	"sync"
	"time"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/disposable"
	"plugdeck/plugins/ops-history/internal/history"
	"plugdeck/sdk"
)

// Options is the plugin's configuration. A project's own file can set none of it.
type Options struct {
	AllProjects  bool     `json:"all_projects" jsonschema:"Let a model see the history of other projects"`
	Capture      bool     `json:"capture" jsonschema:"Keep the files that edits and commands change"`
	Guard        bool     `json:"guard" jsonschema:"Ask before a command destroys what cannot be kept"`
	Generated    []string `json:"generated" jsonschema:"More ignored paths that a tool makes again, or with ! those that none does"`
	KeepDays     int      `json:"keep_days" min:"1" max:"36500" jsonschema:"How long captured versions are kept"`
	MaxStoreMB   int      `json:"max_store_mb" min:"1" max:"100000000" jsonschema:"The most that captured versions take, compressed"`
	MaxFileMB    int      `json:"max_file_mb" min:"1" max:"256" jsonschema:"The largest file that is captured although no command names it"`
	MaxIgnoredKB int      `json:"max_ignored_kb" min:"0" max:"262144" jsonschema:"The same for a git-ignored file"`
	MaxIgnoredMB int      `json:"max_ignored_mb" min:"0" max:"100000000" jsonschema:"The most that is captured of a project's ignored folders"`
	MaxFiles     int      `json:"max_files" min:"1" jsonschema:"The most files and folders that a project may have to be captured"`
}

// Defaults returns the options of a user who has set none.
func Defaults() Options {
	return Options{
		Capture: true, Guard: true, Generated: []string{}, KeepDays: 90,
		MaxStoreMB: 2048, MaxFileMB: 20, MaxIgnoredKB: 20480, MaxIgnoredMB: 256, MaxFiles: 200_000,
	}
}

// Settings returns the options of a call, and the limits that they give.
func Settings(call *sdk.Call) (Options, capture.Limits, error) {
	o, err := sdk.Options[Options](call)
	return o, capture.Limits{
		FileSize: int64(o.MaxFileMB) << 20, IgnoredFileSize: int64(o.MaxIgnoredKB) << 10, IgnoredSize: int64(o.MaxIgnoredMB) << 20,
		Files: o.MaxFiles, StoreSize: int64(o.MaxStoreMB) << 20, Keep: time.Duration(o.KeepDays) * 24 * time.Hour,
		Generated: disposable.Table(o.Generated), Own: call.Generated,
	}, err
}

// Stores holds the two databases, each opened when it is first needed.
type Stores struct {
	mu       sync.Mutex
	captures *capture.Store
	history  *history.Index
}

// Captures opens the store of captures.
func (s *Stores) Captures(ctx context.Context, call *sdk.Call) (*capture.Store, error) {
	dir, err := call.DataDir()
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil && s.captures == nil {
		s.captures, err = capture.Open(ctx, dir)
	}
	return s.captures, err
}

// History opens the history. No hook does, since it may be busy for long.
func (s *Stores) History(ctx context.Context, call *sdk.Call) (*history.Index, error) {
	dir, err := call.DataDir()
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil && s.history == nil {
		s.history, err = history.Open(ctx, dir)
	}
	return s.history, err
}

// Close closes what was opened. Every commit is already on disk.
func (s *Stores) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.captures != nil {
		_ = s.captures.Close()
	}
	if s.history != nil {
		_ = s.history.Close()
	}
}
