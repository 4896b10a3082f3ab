package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"plugdeck/proto"
)

// Limits of one request. Bulk data would stall every other plugin.
const (
	MaxKey      = 8 << 10
	MaxValue    = 16 << 20
	maxPage     = 1000
	maxPageSize = 16 << 20
)

// Bucket is one owner's part of the store. Each method is one transaction.
type Bucket struct {
	store *Store
	name  []byte
}

// Bucket returns a plugin's bucket. The host's own have names that start with
// a dot, which no plugin's can.
func (s *Store) Bucket(name string) Bucket {
	return Bucket{s, []byte(name)}
}

// Serve answers a plugin's request to its bucket.
func (b Bucket) Serve(ctx context.Context, request *proto.Request) (*proto.Reply, error) {
	var entries *proto.Entries
	var err error
	switch body := request.GetBody().(type) {
	case *proto.Request_Get:
		entries, err = b.Get(ctx, body.Get.GetKeys()...)
	case *proto.Request_Scan:
		entries, err = b.Scan(ctx, body.Scan)
	case *proto.Request_Batch:
		err = b.Apply(ctx, body.Batch)
	case *proto.Request_Lease:
		err = b.lease(ctx, body.Lease)
	default:
		err = errors.New("this host does not know the request: upgrade plugdeck")
	}
	return &proto.Reply{Body: &proto.Reply_Entries{Entries: entries}}, err
}

func (b Bucket) read(ctx context.Context, do func(*bolt.Bucket)) error {
	return b.store.transact(ctx, false, func(tx *bolt.Tx) error {
		if bucket := tx.Bucket(b.name); bucket != nil {
			do(bucket)
		}
		return nil
	})
}

// write runs do on the bucket, which it makes if need be.
func (b Bucket) write(ctx context.Context, do func(*bolt.Bucket) error) error {
	return b.store.transact(ctx, true, func(tx *bolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists(b.name)
		if err != nil {
			return err
		}
		return do(bucket)
	})
}

// Get returns the entries that exist.
func (b Bucket) Get(ctx context.Context, keys ...[]byte) (*proto.Entries, error) {
	found := &proto.Entries{}
	return found, b.read(ctx, func(bucket *bolt.Bucket) {
		for _, key := range keys {
			if value := bucket.Get(key); value != nil {
				found.Entries = append(found.Entries, &proto.Entry{Key: key, Value: bytes.Clone(value)})
			}
		}
	})
}

// Scan returns one page of entries in key order.
func (b Bucket) Scan(ctx context.Context, scan *proto.Scan) (*proto.Entries, error) {
	limit := int(scan.GetLimit())
	if limit == 0 || limit > maxPage {
		limit = maxPage
	}
	page := &proto.Entries{}
	return page, b.read(ctx, func(bucket *bolt.Bucket) {
		cursor := bucket.Cursor()
		first, step := firstForward, cursor.Next
		if scan.GetReverse() {
			first, step = firstBackward, cursor.Prev
		}
		size := 0
		for key, value := first(cursor, scan); key != nil && bytes.HasPrefix(key, scan.GetPrefix()); key, value = step() {
			if len(page.Entries) == limit || size > maxPageSize {
				page.More = true
				return
			}
			page.Entries = append(page.Entries, &proto.Entry{Key: bytes.Clone(key), Value: bytes.Clone(value)})
			size += len(value)
		}
	})
}

// All returns the entries that have a prefix and come after a key. It is for the host's own records, which are few.
func (b Bucket) All(ctx context.Context, prefix, after []byte) (all []*proto.Entry, _ error) {
	for {
		page, err := b.Scan(ctx, &proto.Scan{Prefix: prefix, After: after})
		all = append(all, page.GetEntries()...)
		if err != nil || !page.GetMore() {
			return all, err
		}
		after = all[len(all)-1].GetKey()
	}
}

func firstForward(cursor *bolt.Cursor, scan *proto.Scan) (key, value []byte) {
	if len(scan.GetAfter()) > 0 && bytes.Compare(scan.GetAfter(), scan.GetPrefix()) >= 0 {
		return cursor.Seek(append(bytes.Clone(scan.GetAfter()), 0))
	}
	return cursor.Seek(scan.GetPrefix())
}

func firstBackward(cursor *bolt.Cursor, scan *proto.Scan) (key, value []byte) {
	bound := pastPrefix(scan.GetPrefix())
	if len(scan.GetAfter()) > 0 && (bound == nil || bytes.Compare(scan.GetAfter(), bound) < 0) {
		bound = scan.GetAfter()
	}
	if bound != nil {
		if key, _ := cursor.Seek(bound); key != nil {
			return cursor.Prev()
		}
	}
	return cursor.Last()
}

// pastPrefix returns the least key above all that have the prefix, or nil.
func pastPrefix(prefix []byte) []byte {
	for i := len(prefix) - 1; i >= 0; i-- {
		if prefix[i] != 0xff {
			return append(bytes.Clone(prefix[:i]), prefix[i]+1)
		}
	}
	return nil
}

// Apply makes every write of the batch or none. A condition that does not hold
// is a *proto.Failure of the conflict kind. What is deleted by prefix is erased from the file too.
func (b Bucket) Apply(ctx context.Context, batch *proto.Batch) error {
	for _, write := range batch.GetWrites() {
		if size := len(write.GetKey()); size > MaxKey || size == 0 && !write.GetPrefix() {
			return fmt.Errorf("a key has %d bytes: it must have 1 to %d", size, MaxKey)
		}
		if size := len(write.GetValue()); size > MaxValue {
			return fmt.Errorf("the value of %q has %d bytes and the limit is %d: keep bulk data in the plugin's data folder",
				write.GetKey(), size, MaxValue)
		}
	}
	err := b.write(ctx, func(bucket *bolt.Bucket) error {
		for _, condition := range batch.GetConditions() {
			value := bucket.Get(condition.GetKey())
			if (value == nil) != (condition.Value == nil) || !bytes.Equal(value, condition.GetValue()) {
				return proto.Fail(proto.Failure_KIND_CONFLICT, fmt.Sprintf("%q was changed by someone else", condition.GetKey()))
			}
		}
		for _, write := range batch.GetWrites() {
			if err := applyWrite(bucket, write); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil || !slices.ContainsFunc(batch.GetWrites(), (*proto.Batch_Write).GetPrefix) {
		return err
	}
	return b.store.eraseFreePages(ctx)
}

// Update replaces the value of key in one transaction. nil stands for an absent key, both ways. It is
// for the host's own records: change runs while the store is locked, so it must not wait.
func (b Bucket) Update(ctx context.Context, key []byte, change func(old []byte) ([]byte, error)) error {
	return b.write(ctx, func(bucket *bolt.Bucket) error {
		value, err := change(bucket.Get(key))
		if err != nil {
			return err
		}
		return applyWrite(bucket, &proto.Batch_Write{Key: key, Value: value})
	})
}

func applyWrite(bucket *bolt.Bucket, write *proto.Batch_Write) error {
	switch {
	case write.GetPrefix():
		var doomed [][]byte // deleting through the cursor would skip keys
		cursor := bucket.Cursor()
		for key, _ := cursor.Seek(write.GetKey()); key != nil && bytes.HasPrefix(key, write.GetKey()); key, _ = cursor.Next() {
			doomed = append(doomed, bytes.Clone(key))
		}
		for _, key := range doomed {
			if err := bucket.Delete(key); err != nil {
				return err
			}
		}
		return nil
	case write.Value == nil:
		return bucket.Delete(write.GetKey())
	default:
		return bucket.Put(write.GetKey(), write.GetValue())
	}
}

// Drop deletes the bucket with its leases, and erases them from the file.
func (b Bucket) Drop(ctx context.Context) error {
	err := b.store.transact(ctx, true, func(tx *bolt.Tx) error {
		for _, name := range [][]byte{b.name, b.leases().name} {
			if tx.Bucket(name) != nil {
				if err := tx.DeleteBucket(name); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return b.store.eraseFreePages(ctx)
}

func (b Bucket) leases() Bucket { return b.store.Bucket(".leases/" + string(b.name)) }

type holding struct {
	Holder string    `json:"holder"`
	Until  time.Time `json:"until"`
}

func (b Bucket) lease(ctx context.Context, lease *proto.Lease) error {
	return b.leases().Update(ctx, lease.GetName(), func(stored []byte) ([]byte, error) {
		var held holding
		if err := json.Unmarshal(stored, &held); err != nil && stored != nil {
			return nil, b.store.damaged(err)
		}
		if held.Holder != lease.GetHolder() && time.Now().Before(held.Until) {
			return nil, proto.Fail(proto.Failure_KIND_CONFLICT, fmt.Sprintf("the lease %q is held by someone else", lease.GetName()))
		}
		if lease.GetTtlMs() <= 0 {
			return nil, nil
		}
		return json.Marshal(holding{lease.GetHolder(), time.Now().Add(time.Duration(lease.GetTtlMs()) * time.Millisecond)})
	})
}
