package sdk

import (
	"context"
	"crypto/rand"
	"errors"
	"iter"
	"time"

	"plugdeck/proto"
)

// ErrConflict means that a batch's condition did not hold, or that a lease is
// someone else's.
var ErrConflict = errors.New("conflict")

// Bucket is the plugin's own key-value state, shared by all projects and
// windows: put the project in the key where it matters. Each method is one
// transaction, and a write that has returned is on disk, which takes
// milliseconds: write many keys in one [Batch]. A key has at most 8 KB and a
// value 16 MB; bulk data belongs in [Call.DataDir].
type Bucket struct{ link *link }

// Entry is a key with its value.
type Entry struct {
	Key   string
	Value []byte
}

// Get returns the value of key, or nil if there is none.
func (b Bucket) Get(ctx context.Context, key string) ([]byte, error) {
	entries, err := b.GetMany(ctx, key)
	if len(entries) == 0 {
		return nil, err
	}
	return entries[0].Value, err
}

// GetMany returns those of the keys that exist, in the order given.
func (b Bucket) GetMany(ctx context.Context, keys ...string) ([]Entry, error) {
	reply, err := b.link.ask(ctx, &proto.Request{Body: &proto.Request_Get{Get: &proto.Get{Keys: asBytes(keys)}}}, nil)
	return entriesOf(reply), err
}

// Put sets key.
func (b Bucket) Put(ctx context.Context, key string, value []byte) error {
	return b.Apply(ctx, new(Batch).Put(key, value))
}

// Delete removes key, if it is there.
func (b Bucket) Delete(ctx context.Context, key string) error {
	return b.Apply(ctx, new(Batch).Delete(key))
}

// Range selects entries in key order.
type Range struct {
	Prefix string
	// After is the last key of the page before.
	After string
	// Limit is the page size. The default, and the most, is 1,000.
	Limit   int
	Reverse bool
}

// Scan returns one page of a range, and whether more follows.
func (b Bucket) Scan(ctx context.Context, r Range) (page []Entry, more bool, err error) {
	reply, err := b.link.ask(ctx, &proto.Request{Body: &proto.Request_Scan{Scan: &proto.Scan{
		Prefix: []byte(r.Prefix), After: []byte(r.After), Limit: uint32(min(max(r.Limit, 0), 1000)), Reverse: r.Reverse,
	}}}, nil)
	return entriesOf(reply), reply.GetEntries().GetMore(), err
}

// All yields the whole of a range, fetching a page at a time. It ends after an error.
func (b Bucket) All(ctx context.Context, r Range) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for r, more := r, true; more; {
			var page []Entry
			var err error
			if page, more, err = b.Scan(ctx, r); err != nil {
				yield(Entry{}, err)
				return
			}
			for _, entry := range page {
				if !yield(entry, nil) {
					return
				}
				r.After = entry.Key
			}
		}
	}
}

func entriesOf(reply *proto.Reply) []Entry {
	var entries []Entry
	for _, entry := range reply.GetEntries().GetEntries() {
		entries = append(entries, Entry{string(entry.GetKey()), notNil(entry.GetValue())})
	}
	return entries
}

// notNil keeps an empty value apart from an absent one.
func notNil(value []byte) []byte {
	if value == nil {
		return []byte{}
	}
	return value
}

// Batch is writes that happen together or not at all. The zero value is ready.
type Batch struct {
	conditions []*proto.Batch_Condition
	writes     []*proto.Batch_Write
}

// If makes the batch depend on key having this value. nil means absent.
func (b *Batch) If(key string, value []byte) *Batch {
	b.conditions = append(b.conditions, &proto.Batch_Condition{Key: []byte(key), Value: value})
	return b
}

// Put sets key.
func (b *Batch) Put(key string, value []byte) *Batch {
	b.writes = append(b.writes, &proto.Batch_Write{Key: []byte(key), Value: notNil(value)})
	return b
}

// Delete removes key.
func (b *Batch) Delete(key string) *Batch {
	b.writes = append(b.writes, &proto.Batch_Write{Key: []byte(key)})
	return b
}

// DeletePrefix removes every key that starts with prefix.
func (b *Batch) DeletePrefix(prefix string) *Batch {
	b.writes = append(b.writes, &proto.Batch_Write{Key: []byte(prefix), Prefix: true})
	return b
}

// Apply makes the batch's writes in order, or returns [ErrConflict] and makes none.
func (b Bucket) Apply(ctx context.Context, batch *Batch) error {
	_, err := b.link.ask(ctx, &proto.Request{Body: &proto.Request_Batch{
		Batch: &proto.Batch{Conditions: batch.conditions, Writes: batch.writes},
	}}, nil)
	return err
}

// Lease is a claim, across all windows, that lapses if its holder dies.
type Lease struct {
	link         *link
	name, holder string
}

// Lease claims name for ttl, or returns [ErrConflict] if someone else holds it.
func (b Bucket) Lease(ctx context.Context, name string, ttl time.Duration) (Lease, error) {
	lease := Lease{b.link, name, rand.Text()}
	return lease, lease.Renew(ctx, ttl)
}

// Renew keeps the lease for ttl from now, or returns [ErrConflict] if it lapsed
// and someone else took it.
func (l Lease) Renew(ctx context.Context, ttl time.Duration) error {
	_, err := l.link.ask(ctx, &proto.Request{Body: &proto.Request_Lease{
		Lease: &proto.Lease{Name: []byte(l.name), Holder: l.holder, TtlMs: ttl.Milliseconds()},
	}}, nil)
	return err
}

// Release gives the lease up, even if ctx has been cancelled.
func (l Lease) Release(ctx context.Context) error {
	return l.Renew(context.WithoutCancel(ctx), 0)
}
