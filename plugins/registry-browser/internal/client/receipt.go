package client

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"plugdeck/plugins/registry-browser/internal/record"
	"plugdeck/sdk"
	"plugdeck/sdk/claude"
)

// Receipt says which record an entry came from, since the entry has no room for that.
type Receipt struct {
	Source  record.Source `json:"source"`
	Name    string        `json:"name"`
	Version string        `json:"version"`
	// Target is a digest of what the entry ran, which shows when its key has gone to another server.
	Target string `json:"target"`
}

// RecordVersion is the version of a stored receipt.
func (Receipt) RecordVersion() int { return 1 }

func (e Entry) receiptKey() string {
	if e.Scope.Name == claude.User {
		return "receipt/" + e.Scope.Path + "\x00" + e.Key
	}
	return "receipt/" + e.Scope.Path + "\x00" + e.Scope.call.Project + "\x00" + e.Key
}

func digest(target record.Target) string {
	id, _, _ := strings.Cut(target.ID(), "?")
	return fmt.Sprintf("%x", sha256.Sum256([]byte(id)))[:16]
}

// Receipt returns the receipt of the entry, which runs target, or the zero one.
func (e Entry) Receipt(ctx context.Context, target record.Target) (Receipt, error) {
	receipt, _, err := sdk.Load[Receipt](ctx, e.Scope.call.Bucket, e.receiptKey())
	if receipt.Target != digest(target) {
		return Receipt{}, err
	}
	return receipt, err
}

// SaveReceipt notes that the entry runs target, from r.
func (e Entry) SaveReceipt(ctx context.Context, target record.Target, r record.Record) error {
	if _, err := e.Receipt(ctx, target); err != nil {
		return err
	}
	return sdk.Save(ctx, e.Scope.call.Bucket, e.receiptKey(), Receipt{r.Source, r.Name, r.Version, digest(target)})
}
