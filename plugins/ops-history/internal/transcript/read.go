package transcript

import (
	"bufio"
	"context"
	"hash/crc32"
	"io"
	"os"
)

// batchSize is how many bytes of a file make one batch.
const batchSize = 2 << 20

// Reader reads transcripts one after another, reusing its buffers.
type Reader struct {
	lines   lineReader
	outline outline
}

// NewReader returns a Reader.
func NewReader() *Reader {
	return &Reader{lines: lineReader{in: bufio.NewReaderSize(nil, 256<<10)}}
}

// Read passes what file holds after from to emit, in order and at least once.
// A file that was truncated or replaced is read from its start.
func (r *Reader) Read(ctx context.Context, file File, from Position, emit func(*Batch) error) error {
	in, err := os.Open(file.Path)
	if err != nil {
		return err
	}
	defer in.Close()
	if from.Offset == 0 || tail(in, from.Offset) != from.Tail {
		from = Position{Session: file.Session}
	}
	r.lines.in.Reset(io.NewSectionReader(in, from.Offset, max(file.Size-from.Offset, 0)))
	p := newParser(&Batch{File: file, Position: from}, &r.outline)
	for start := from.Offset; ; {
		l, err := r.lines.next()
		if err != nil {
			return err
		}
		// A last line without its newline is used if it is whole, and read again next time.
		damaged := p.line(l)
		if l.complete {
			p.Offset += l.size
			if damaged {
				p.Damaged++
			}
		}
		if p.Last = !l.complete; !p.Last && p.Offset-start < batchSize {
			continue
		}
		p.Tail = tail(in, p.Offset)
		next := &Batch{File: file, Position: p.Position}
		if err := emit(p.Batch); err != nil || !l.complete {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		p, start = newParser(next, &r.outline), next.Offset
	}
}

func tail(in io.ReaderAt, offset int64) uint32 {
	last := make([]byte, min(offset, 512))
	n, _ := in.ReadAt(last, offset-int64(len(last))) // a short read gives another sum, which is the answer
	return crc32.ChecksumIEEE(last[:n])
}

// Origin is what a transcript's first records say. Either part may be empty.
type Origin struct {
	Session, Cwd string
}

// Origin reads a transcript up to its first working directory.
func (r *Reader) Origin(path string) Origin {
	in, err := os.Open(path)
	if err != nil {
		return Origin{}
	}
	defer in.Close()
	r.lines.in.Reset(in)
	p := newParser(new(Batch), &r.outline)
	for p.Cwd == "" {
		l, err := r.lines.next()
		p.line(l)
		if err != nil || !l.complete {
			break
		}
	}
	return Origin{Session: p.Session, Cwd: p.Cwd}
}
