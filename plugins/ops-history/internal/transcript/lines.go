package transcript

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"

	"plugdeck/internal/bom"
)

const (
	// wholeLine is the longest line that is read as it is.
	wholeLine = 4 << 20
	// longString is how much is kept of each string in a longer line. The bulk
	// of such a line is an image or a command's output, and the rest is useful.
	longString = 256 << 10
	// maxLine bounds what is left after that.
	maxLine = 8 << 20
)

// line is one line of a transcript. Its text is valid until the next is read.
type line struct {
	text []byte
	// size is how many bytes it takes in the file.
	size int64
	// complete says that it ends with a newline.
	complete bool
	// shortened says that long strings were cut, and dropped that it was too
	// long even so.
	shortened, dropped bool
}

// lineReader splits on the newline byte only, in bounded memory.
type lineReader struct {
	in   *bufio.Reader
	held []byte
}

func (r *lineReader) next() (line, error) {
	var l line
	var cutter *stringCutter
	r.held = r.held[:0]
	for {
		piece, err := r.in.ReadSlice('\n')
		more := errors.Is(err, bufio.ErrBufferFull)
		if err != nil && !more && !errors.Is(err, io.EOF) {
			return l, err
		}
		l.size += int64(len(piece))
		l.complete = err == nil
		switch {
		case !more && l.size == int64(len(piece)):
			l.text = piece
			return l, nil
		case l.size <= wholeLine:
			r.held = append(r.held, piece...)
		case !l.dropped:
			if cutter == nil {
				cutter = new(stringCutter)
				r.held = cutter.append(r.held[:0], r.held)
			}
			r.held = cutter.append(r.held, piece)
			l.shortened, l.dropped = cutter.cut, len(r.held) > maxLine
		}
		if !more {
			l.text = r.held
			return l, nil
		}
	}
}

// stringCutter copies JSON piece by piece, keeping the start of each long string.
type stringCutter struct {
	inString, escaped, skipping bool
	// digits is how many digits of a \u escape are still to come.
	digits int
	length int
	cut    bool
}

// append may be given a dst that overlaps the start of src: it never writes ahead of what it reads.
func (c *stringCutter) append(dst, src []byte) []byte {
	for _, b := range src {
		switch {
		case !c.inString:
			c.inString, c.length = b == '"', 0
		case c.escaped:
			c.escaped = false
			if b == 'u' {
				c.digits = 4
			}
		case b == '"':
			c.inString, c.skipping, c.digits = false, false, 0
		case c.digits > 0:
			c.digits--
		default:
			c.escaped = b == '\\'
			// A cut falls between characters, never inside an escape or a UTF-8 sequence.
			if c.length >= longString && b&0xc0 != 0x80 {
				c.skipping, c.cut = true, true
			}
		}
		if !c.skipping {
			dst = append(dst, b)
			c.length++
		}
	}
	return dst
}

// records visits the whole JSON objects of a line, in order, and reports whether
// anything else was on it. A writer that was killed leaves half a record, and
// the next one is appended to the same line.
func (o *outline) records(text []byte, visit func(value)) (damaged bool) {
	_, text = bom.Cut(text)
	text = bytes.TrimSpace(text)
	if record, ok := o.parse(text); ok && record.kind() == '{' {
		visit(record)
		return false
	}
	var whole [][]byte
	for len(text) > 0 {
		start := lastObject(text)
		if start < 0 {
			break
		}
		// The session id tells a record from an object inside the torn one.
		if record, ok := o.parse(text[start:]); !ok || record.get("sessionId").kind() == 0 {
			break
		}
		whole, text = append(whole, text[start:]), bytes.TrimSpace(text[:start])
	}
	for _, text := range slices.Backward(whole) {
		record, _ := o.parse(text)
		visit(record)
	}
	return len(text) > 0
}

// lastObject returns where the object that ends text begins, or -1.
func lastObject(text []byte) int {
	if text[len(text)-1] != '}' {
		return -1
	}
	depth, inString := 0, false
	for i := len(text) - 1; i >= 0; i-- {
		switch b := text[i]; {
		case b == '"':
			if backslashes := i - len(bytes.TrimRight(text[:i], `\`)); backslashes%2 == 0 {
				inString = !inString
			}
		case inString:
		case b == '}':
			depth++
		case b == '{':
			depth--
			if depth == 0 {
				return i
			}
		}
	}
	return -1
}
