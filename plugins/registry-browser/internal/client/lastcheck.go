package client

import (
	"context"
	"strings"
	"time"

	"plugdeck/plugins/registry-browser/internal/record"
	"plugdeck/sdk"
)

// LastCheck is what is kept of the checks of one server.
type LastCheck struct {
	At time.Time `json:"at"`
	// Target is as in [Receipt], and Revision is that of the entry that was started.
	Target   string `json:"target"`
	Revision string `json:"revision"`
	// Cause is why the last check failed, or empty.
	Cause string `json:"cause,omitempty"`

	// The rest is from the last check that succeeded. Tools is nil if none has.
	Tools        map[string]ToolDigest `json:"tools"`
	Instructions string                `json:"instructions"`
	Tokens       int                   `json:"tokens"`
	Changes      []string              `json:"changes,omitempty"`
}

// ToolDigest shows whether a tool has changed, without keeping a stranger's text.
type ToolDigest struct {
	Description string `json:"description"`
	Schema      string `json:"schema"`
}

// RecordVersion is the version of a stored check.
func (LastCheck) RecordVersion() int { return 1 }

func (e Entry) checkKey() string {
	return "check/" + strings.TrimPrefix(e.receiptKey(), "receipt/")
}

// LastCheck returns that of the entry, which runs target, or the zero one.
func (e Entry) LastCheck(ctx context.Context, target record.Target) (LastCheck, error) {
	last, _, err := sdk.Load[LastCheck](ctx, e.Scope.call.Bucket, e.checkKey())
	if last.Target != digest(target) {
		return LastCheck{}, err
	}
	return last, err
}

// SaveCheck keeps the check of the entry, which runs target.
func (e Entry) SaveCheck(ctx context.Context, target record.Target, check LastCheck) error {
	check.Target = digest(target)
	return sdk.Save(ctx, e.Scope.call.Bucket, e.checkKey(), check)
}
