package capture

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/klauspost/compress/zstd"

	"plugdeck/plugins/ops-history/internal/rows"
	"plugdeck/plugins/ops-history/internal/version"
	"plugdeck/sdk/sqlite"
)

// ErrGone means that a version was captured and is no longer kept.
var ErrGone = errors.New("the captured version is no longer kept")

// codec is made on first use: most hooks compress nothing.
type codec struct {
	encoder func() *zstd.Encoder
	decoder func() *zstd.Decoder
}

func newCodec() codec {
	// Both constructors fail only on invalid options.
	return codec{
		encoder: sync.OnceValue(func() *zstd.Encoder {
			encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithZeroFrames(true),
				zstd.WithEncoderConcurrency(workers()), zstd.WithWindowSize(256<<10), zstd.WithLowerEncoderMem(true))
			return encoder
		}),
		decoder: sync.OnceValue(func() *zstd.Decoder {
			decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
			return decoder
		}),
	}
}

// packed is a content that is ready to be stored.
type packed struct {
	hash version.Hash
	data []byte
}

func (s *Store) pack(state version.State, content []byte) packed {
	if !state.Read() {
		return packed{}
	}
	return packed{hash: state.Hash, data: s.codec.encoder().EncodeAll(content, nil)}
}

func putContents(ctx context.Context, tx *sql.Tx, contents ...packed) error {
	claim, err := tx.PrepareContext(ctx, `INSERT INTO versions (hash, stored, used) VALUES (?, ?, ?)
		ON CONFLICT DO UPDATE SET used = excluded.used RETURNING n`)
	if err != nil {
		return err
	}
	insert, err := tx.PrepareContext(ctx, `INSERT OR IGNORE INTO contents VALUES (?, ?)`)
	if err != nil {
		return err
	}
	for _, content := range contents {
		if content.data == nil {
			continue
		}
		var n int64
		if err := claim.QueryRowContext(ctx, content.hash[:], len(content.data), now()).Scan(&n); err != nil {
			return err
		}
		if _, err := insert.ExecContext(ctx, n, content.data); err != nil {
			return err
		}
	}
	return nil
}

// Keeper stores many contents, a few megabytes at a time.
type Keeper struct {
	store   *Store
	pending []packed
	size    int
}

// Keeper returns a Keeper. Call its Flush at the end.
func (s *Store) Keeper() *Keeper {
	return &Keeper{store: s}
}

// Keep adds the content of a state.
func (k *Keeper) Keep(ctx context.Context, state version.State, content []byte) error {
	p := k.store.pack(state, content)
	if k.pending, k.size = append(k.pending, p), k.size+len(p.data); k.size < chunkSize {
		return nil
	}
	return k.Flush(ctx)
}

// Flush stores what was added.
func (k *Keeper) Flush(ctx context.Context) error {
	pending := k.pending
	k.pending, k.size = nil, 0
	return sqlite.Transact(ctx, k.store.db, func(tx *sql.Tx) error { return putContents(ctx, tx, pending...) })
}

// Content returns the bytes of a state, checked against its hash. A state that
// is no file or link has none.
func (s *Store) Content(ctx context.Context, state version.State) ([]byte, error) {
	if !state.HasContent() {
		return nil, nil
	}
	data, err := rows.First(ctx, s.db, rows.Value[[]byte], `SELECT data FROM versions JOIN contents USING (n) WHERE hash = ?`, state.Hash[:])
	if err != nil {
		return nil, err
	}
	if data == nil {
		return nil, ErrGone
	}
	content, err := s.codec.decoder().DecodeAll(*data, nil)
	if err != nil || sha256.Sum256(content) != state.Hash {
		return nil, fmt.Errorf("the version %x in %s is damaged: restore that file from a backup", state.Hash[:6], filepath.Join(s.dir, FileName))
	}
	return content, nil
}
