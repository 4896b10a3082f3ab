package capture

import (
	"bytes"
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"sync"

	"github.com/klauspost/compress/zstd"

	"plugdeck/plugins/internal/rows"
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
	// stored is the room that it takes, and is 0 if there is nothing to store. A large content has no data, since it is in a file.
	stored int64
	data   []byte
}

func (s *Store) pack(state version.State, content []byte) packed {
	if !state.Read() {
		return packed{}
	}
	data := s.codec.encoder().EncodeAll(content, nil)
	return packed{hash: state.Hash, stored: int64(len(data)), data: data}
}

// take reads what stands at path, unless it has more than limit bytes, and makes its
// content ready to be stored. known is the hash of a content that is stored already.
func (s *Store) take(ctx context.Context, path string, limit int64, known version.Hash) (version.State, packed, error) {
	state, content, err := version.Observe(path, min(limit, largeSize))
	switch {
	case err != nil, state.Read() && state.Hash == known:
		return state, packed{}, err
	case state.Kind == version.File && !state.Read() && state.Size <= limit:
		return s.takeLarge(ctx, path, state)
	default:
		return state, s.pack(state, content), nil
	}
}

func putContents(ctx context.Context, tx *sql.Tx, contents ...packed) error {
	for _, content := range contents {
		if content.stored == 0 {
			continue
		}
		added, err := tx.ExecContext(ctx, `INSERT OR IGNORE INTO versions (hash, stored, used) VALUES (?, ?, ?)`,
			content.hash[:], content.stored, now())
		if err != nil {
			return err
		}
		if isNew, _ := added.RowsAffected(); isNew == 0 { // SQLite always knows.
			_, err = tx.ExecContext(ctx, `UPDATE versions SET used = ? WHERE hash = ?`, now(), content.hash[:])
		} else if content.data != nil {
			_, err = tx.ExecContext(ctx, `REPLACE INTO contents VALUES (last_insert_rowid(), ?)`, content.data)
		}
		if err != nil {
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
	return k.add(ctx, k.store.pack(state, content))
}

// KeepFile adds what stands at path, and returns its state.
func (k *Keeper) KeepFile(ctx context.Context, path string) (version.State, error) {
	state, content, err := k.store.take(ctx, path, math.MaxInt64, version.Hash{})
	if err != nil {
		return state, err
	}
	return state, k.add(ctx, content)
}

func (k *Keeper) add(ctx context.Context, p packed) error {
	k.pending, k.size = append(k.pending, p), k.size+len(p.data)
	if k.size < chunkSize {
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

// Has reports whether the content of a state is still kept.
func (s *Store) Has(ctx context.Context, state version.State) (found bool, err error) {
	if !state.HasContent() {
		return true, nil
	}
	err = s.db.QueryRowContext(ctx, `SELECT count(*) > 0 FROM versions WHERE hash = ?`, state.Hash[:]).Scan(&found)
	return found, err
}

// Content returns the bytes of a state. A state that is no file or link has none.
func (s *Store) Content(ctx context.Context, state version.State) ([]byte, error) {
	var content bytes.Buffer
	err := s.WriteContent(ctx, &content, state)
	return content.Bytes(), err
}

// WriteContent writes the bytes of a state, and fails if they do not have its hash.
func (s *Store) WriteContent(ctx context.Context, w io.Writer, state version.State) error {
	if !state.HasContent() {
		return nil
	}
	data, err := rows.First(ctx, s.db, rows.Value[[]byte], `SELECT data FROM versions LEFT JOIN contents USING (n) WHERE hash = ?`,
		state.Hash[:])
	switch {
	case err != nil:
		return err
	case data == nil:
		return ErrGone
	case *data == nil:
		return s.writeLarge(w, state.Hash)
	}
	content, err := s.codec.decoder().DecodeAll(*data, nil)
	if err != nil || sha256.Sum256(content) != state.Hash {
		return damaged(state.Hash, filepath.Join(s.dir, FileName))
	}
	_, err = w.Write(content)
	return err
}

func damaged(hash version.Hash, file string) error {
	return fmt.Errorf("the version %x in %s is damaged: restore that file from a backup", hash[:6], file)
}
