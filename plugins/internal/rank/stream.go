package rank

import "encoding/binary"

// Field is where in a document a term stands.
type Field uint32

// The fields.
const (
	Path Field = iota
	Title
	Heading
	Body
	Fields = 4
)

// Stream is a document's terms in order, four bytes each: 29 bits of the
// term's hash, a bit for a part of an identifier, and the field. The path and
// the title come first, and each section starts with a zero. Indexes store it,
// so a change here needs a new index format.
type Stream []byte

const (
	fieldBits    = 3
	partBit      = 4
	hashShift    = 3
	sectionStart = 0
)

// key is a hash as a stream holds it. It is never zero.
func key(hash uint32) uint32 { return max(hash>>hashShift, 1) }

// Word adds a term.
func (s Stream) Word(hash uint32, field Field) Stream {
	return binary.LittleEndian.AppendUint32(s, key(hash)<<hashShift|uint32(field))
}

// Part adds a part of the identifier that was added last.
func (s Stream) Part(hash uint32, field Field) Stream { return s.Word(hash, field|partBit) }

// Section starts a section.
func (s Stream) Section() Stream { return binary.LittleEndian.AppendUint32(s, sectionStart) }
