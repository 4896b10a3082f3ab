package keeper

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"plugdeck/plugins/sidecar/internal/model"
	"plugdeck/sdk"
)

// version is that of every record in the bucket.
const version = 1

// record is a value in the bucket, under project/ID/NAME.
type record struct {
	Version int             `json:"version"`
	Value   json.RawMessage `json:"value"`
}

var errDamaged = errors.New("is damaged")

func decode[T any](key string, raw []byte) (value T, err error) {
	if raw == nil {
		return value, nil
	}
	var r record
	if err = json.Unmarshal(raw, &r); r.Version > version {
		return value, fmt.Errorf("sidecar's record %s has version %d, and this plugdeck knows %d: upgrade plugdeck", key, r.Version, version)
	} else if err == nil {
		err = json.Unmarshal(r.Value, &value)
	}
	if err != nil {
		var zero T
		return zero, fmt.Errorf("sidecar's record %s %w: %w", key, errDamaged, err)
	}
	return value, nil
}

func encode(value any) ([]byte, error) {
	raw, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return json.Marshal(record{version, raw})
}

func (k *Keeper) key(name string) string { return "project/" + k.id + "/" + name }

// load returns the zero value for a record that is absent.
func load[T any](ctx context.Context, k *Keeper, key string) (value T, err error) {
	raw, err := k.call.Bucket.Get(ctx, key)
	if err != nil {
		return value, err
	}
	return decode[T](key, raw)
}

// loadCache is load for what can be made again, where damaged is as good as absent.
func loadCache[T any](ctx context.Context, k *Keeper, key string) (T, error) {
	value, err := load[T](ctx, k, key)
	if errors.Is(err, errDamaged) {
		return value, nil
	}
	return value, err
}

// save is for a record that the caller has loaded under a lock.
func (k *Keeper) save(ctx context.Context, key string, value any) error {
	raw, err := encode(value)
	if err != nil {
		return err
	}
	return k.call.Bucket.Put(ctx, key, raw)
}

// state is what the prompt hook needs, so it stays small.
type state struct {
	// Enabled says that this user has run set-up or a scan here.
	Enabled bool `json:"enabled"`
	// Reviewed is when the last full review ended, and Attempted when the last one in the background began.
	Reviewed  time.Time `json:"reviewed,omitzero"`
	Attempted time.Time `json:"attempted,omitzero"`
	// Silenced maps a finding to the end of its silence.
	Silenced map[string]time.Time `json:"silenced,omitempty"`
	Spent    model.Spent          `json:"spent,omitzero"`
	// Logged counts the entries of the activity log, dropped ones included.
	Logged int64 `json:"logged"`
}

func (k *Keeper) state(ctx context.Context) (state, error) {
	return load[state](ctx, k, k.key("state"))
}

func (k *Keeper) silenced(s state) func(id string) bool {
	return func(id string) bool { return s.Silenced[id].After(k.now) }
}

// maxActivity is how many entries a project's log keeps.
const maxActivity = 1000

// Activity is an entry of the log.
type Activity struct {
	Time   time.Time `json:"time"`
	Action string    `json:"action"`
	Detail string    `json:"detail"`
	model.Spent
}

// commit changes the state and logs entry, unless it has no action, in one
// transaction. It records money spent even if the call has been cancelled.
func (k *Keeper) commit(ctx context.Context, entry Activity, change func(*state)) error {
	ctx, key := context.WithoutCancel(ctx), k.key("state")
	entry.Time = k.now.UTC().Truncate(time.Second)
	logKey := func(n int64) string { return k.key(fmt.Sprintf("activity/%012d", n)) }
	for {
		old, err := k.call.Bucket.Get(ctx, key)
		if err != nil {
			return err
		}
		s, err := decode[state](key, old)
		if err != nil {
			return err
		}
		if s.Silenced == nil {
			s.Silenced = map[string]time.Time{}
		}
		if change != nil {
			change(&s)
		}
		batch := new(sdk.Batch).If(key, old)
		logged, err := encode(entry)
		if entry.Action != "" {
			s.Logged++
			s.Spent.Add(entry.Spent)
			batch.Put(logKey(s.Logged), logged).Delete(logKey(s.Logged - maxActivity))
		}
		updated, stateErr := encode(s)
		if err = errors.Join(err, stateErr); err != nil {
			return err
		}
		if err := k.call.Bucket.Apply(ctx, batch.Put(key, updated)); !errors.Is(err, sdk.ErrConflict) {
			return err
		}
	}
}

// failed logs work that ended in err, with what it spent, and returns err.
func (k *Keeper) failed(ctx context.Context, action string, client *model.Client, err error) error {
	return errors.Join(err, k.commit(ctx, Activity{Action: action, Detail: "failed: " + cut(err.Error(), 300), Spent: client.Spent()}, nil))
}

// Activity returns the latest entries of the log, newest first.
func (k *Keeper) Activity(ctx context.Context, limit int) (entries []Activity, err error) {
	for stored, err := range k.call.Bucket.All(ctx, sdk.Range{Prefix: k.key("activity/"), Reverse: true, Limit: limit}) {
		if err != nil {
			return nil, err
		}
		entry, err := decode[Activity](stored.Key, stored.Value)
		if err != nil {
			return nil, err
		}
		if entries = append(entries, entry); len(entries) == limit {
			break
		}
	}
	return entries, nil
}
