package capture

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"plugdeck/plugins/ops-history/internal/version"
)

// entry is one name in a folder. The times, in nanoseconds, and the inode tell
// without reading a file that it has not changed. What is no file or link has
// the time of its birth as modified, and no changed unless it is over the budget.
type entry struct {
	name string
	version.State
	modified, changed int64
	inode             uint64
	// recent says that it changed so shortly before it was read that a second
	// change could have left the same times.
	recent bool
	// uncaptured says that it is a folder that is left out although no tool makes it again.
	uncaptured bool
	// generated says that it is a file that is not read, since a tool makes it again.
	generated bool
	// touched is when a name in a folder last changed, and linked says that a file has other names. Neither is stored.
	touched int64
	linked  bool
}

// The bits of an entry's flags.
const (
	recentFlag = 1 << iota
	uncapturedFlag
	generatedFlag
)

func (e *entry) sameStat(other *entry) bool {
	return e.Kind == other.Kind && e.Mode == other.Mode && e.Size == other.Size &&
		e.modified == other.modified && e.changed == other.changed && e.inode == other.inode
}

// A listing is a folder's entries in name order. Each is this many bytes, then its name.
const entrySize = 1 + 1 + 2 + 4 + 8 + 8 + 8 + 8 + len(version.Hash{})

var errListing = errors.New("a stored folder listing is damaged")

func encodeListing(entries []entry) []byte {
	order := binary.LittleEndian
	out := make([]byte, 0, len(entries)*(entrySize+16))
	for i := range entries {
		e := &entries[i]
		out = append(out, byte(e.Kind), 0)
		if e.recent {
			out[len(out)-1] |= recentFlag
		}
		if e.uncaptured {
			out[len(out)-1] |= uncapturedFlag
		}
		if e.generated {
			out[len(out)-1] |= generatedFlag
		}
		out = order.AppendUint16(out, uint16(len(e.name)))
		out = order.AppendUint32(out, uint32(e.Mode))
		for _, n := range [...]uint64{uint64(e.Size), uint64(e.modified), uint64(e.changed), e.inode} {
			out = order.AppendUint64(out, n)
		}
		out = append(append(out, e.Hash[:]...), e.name...)
	}
	return out
}

func decodeListing(data []byte) ([]entry, error) {
	order := binary.LittleEndian
	entries := make([]entry, 0, len(data)/(entrySize+8))
	for len(data) > 0 {
		if len(data) < entrySize {
			return nil, errListing
		}
		end := entrySize + int(order.Uint16(data[2:]))
		if len(data) < end {
			return nil, errListing
		}
		entries = append(entries, entry{
			name: string(data[entrySize:end]),
			State: version.State{
				Kind: version.Kind(data[0]), Mode: fs.FileMode(order.Uint32(data[4:])),
				Size: int64(order.Uint64(data[8:])), Hash: version.Hash(data[40:entrySize]),
			},
			modified: int64(order.Uint64(data[16:])), changed: int64(order.Uint64(data[24:])),
			inode:  order.Uint64(data[32:]),
			recent: data[1]&recentFlag != 0, uncaptured: data[1]&uncapturedFlag != 0, generated: data[1]&generatedFlag != 0,
		})
		data = data[end:]
	}
	return entries, nil
}

// storedListing returns a folder's entries as the last scan of a place found them.
func (s *Store) storedListing(ctx context.Context, key, dir string) ([]entry, error) {
	var data []byte
	if err := s.db.QueryRowContext(ctx, `SELECT listing FROM folders WHERE root = ? AND path = ?`, key, dir).Scan(&data); err != nil {
		return nil, err
	}
	return decodeListing(data)
}

// find returns the entry of a listing with a name, or nil.
func find(entries []entry, name string) *entry {
	if i, found := slices.BinarySearchFunc(entries, name, func(e entry, name string) int { return strings.Compare(e.name, name) }); found {
		return &entries[i]
	}
	return nil
}

// stamp sums up what stat says of a folder's entries, and which of them are left out.
// It is stored with a listing that needs nothing read, so that a scan holds a number
// for each folder rather than an entry for each file. It is never 0.
func stamp(entries []entry) int64 {
	sum := sha256.Sum256(encodeListing(entries))
	return int64(binary.LittleEndian.Uint64(sum[:])) | 1
}

// pair visits the names of two listings in order. A side that lacks the name is nil.
func pair(old, current []entry, visit func(old, current *entry)) {
	for len(old) > 0 || len(current) > 0 {
		switch {
		case len(current) == 0 || len(old) > 0 && old[0].name < current[0].name:
			visit(&old[0], nil)
			old = old[1:]
		case len(old) == 0 || current[0].name < old[0].name:
			visit(nil, &current[0])
			current = current[1:]
		default:
			visit(&old[0], &current[0])
			old, current = old[1:], current[1:]
		}
	}
}

// tick is more than the step of the clock that gave a file its time, in nanoseconds.
func tick(changed int64) int64 {
	if changed%int64(10*time.Millisecond) == 0 {
		return int64(2 * time.Second)
	}
	return int64(50 * time.Millisecond)
}
