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

func (s Scope) receiptKey(key string) string {
	if s.Name == claude.User {
		return "receipt/" + s.Path + "\x00" + key
	}
	return "receipt/" + s.Path + "\x00" + s.call.Project + "\x00" + key
}

func digest(target record.Target) string {
	id, _, _ := strings.Cut(target.ID(), "?")
	return fmt.Sprintf("%x", sha256.Sum256([]byte(id)))[:16]
}

// Receipt returns the receipt of the entry at key, which runs target, or the zero one.
func (s Scope) Receipt(ctx context.Context, key string, target record.Target) (Receipt, error) {
	receipt, _, err := sdk.Load[Receipt](ctx, s.call.Bucket, s.receiptKey(key))
	if receipt.Target != digest(target) {
		return Receipt{}, err
	}
	return receipt, err
}

// SaveReceipt notes that the entry at key runs target, from r.
func (s Scope) SaveReceipt(ctx context.Context, key string, target record.Target, r record.Record) error {
	if _, err := s.Receipt(ctx, key, target); err != nil {
		return err
	}
	return sdk.Save(ctx, s.call.Bucket, s.receiptKey(key), Receipt{r.Source, r.Name, r.Version, digest(target)})
}
