package sdk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// Load reads the JSON value of key. An absent key gives the zero value and false.
//
// A type gives its records a version by having this method:
//
//	func (T) RecordVersion() int
//
// [Save] and [Update] then store the version with the value. A record of a newer version
// is refused, with an error that matches [errors.ErrUnsupported]. A record of an older
// version, or from before the type had one, is read into the type as it is now. Any other
// error that comes with found means that the record is damaged.
func Load[T any](ctx context.Context, b Bucket, key string) (value T, found bool, err error) {
	stored, err := b.Get(ctx, key)
	if stored == nil {
		return value, false, err
	}
	if err := (Entry{key, stored}).Decode(&value); err != nil {
		return *new(T), true, err
	}
	return value, true, nil
}

// Save sets key to value, as JSON, whatever it held before.
func Save[T any](ctx context.Context, b Bucket, key string, value T) error {
	stored, err := encodeRecord(value)
	if err != nil {
		return err
	}
	return b.Put(ctx, key, stored)
}

// Update changes the JSON value of key, starting from the zero value, and returns the new
// one. If another window gets in between, change runs again. A record that [Load] would
// refuse is left as it is.
func Update[T any](ctx context.Context, b Bucket, key string, change func(*T) error) (T, error) {
	for {
		var value T
		before, err := b.Get(ctx, key)
		if before != nil {
			err = Entry{key, before}.Decode(&value)
		}
		if err != nil {
			return value, err
		}
		if err := change(&value); err != nil {
			return value, err
		}
		after, err := encodeRecord(value)
		if err != nil {
			return value, err
		}
		if err := b.Apply(ctx, new(Batch).If(key, before).Put(key, after)); !errors.Is(err, ErrConflict) {
			return value, err
		}
	}
}

// versionedRecord is how the value of a type with a version is stored.
type versionedRecord struct {
	Version int             `json:"version"`
	Value   json.RawMessage `json:"value"`
}

// recordVersion returns the version of a value's records, or 0 if they have none.
func recordVersion(pointer any) int {
	if versioned, ok := pointer.(interface{ RecordVersion() int }); ok {
		return versioned.RecordVersion()
	}
	return 0
}

func encodeRecord[T any](value T) ([]byte, error) {
	stored, err := json.Marshal(value)
	if version := recordVersion(&value); err == nil && version > 0 {
		return json.Marshal(versionedRecord{version, stored})
	}
	return stored, err
}

// Decode reads an entry that [Save] wrote into a pointer, as [Load] would.
func (e Entry) Decode(into any) error {
	stored := e.Value
	var record versionedRecord
	if known := recordVersion(into); known > 0 && json.Unmarshal(stored, &record) == nil {
		if record.Version > known {
			return newerRecordError{e.Key, record.Version, known}
		}
		if record.Version > 0 && record.Value != nil {
			stored = record.Value
		}
	}
	if err := json.Unmarshal(stored, into); err != nil {
		return fmt.Errorf("the stored value of %q is damaged: %w", e.Key, err)
	}
	return nil
}

type newerRecordError struct {
	key            string
	version, known int
}

func (e newerRecordError) Error() string {
	return fmt.Sprintf("the stored value of %q has version %d and this build reads up to %d: upgrade plugdeck and its plugins",
		e.key, e.version, e.known)
}

func (newerRecordError) Unwrap() error { return errors.ErrUnsupported }
