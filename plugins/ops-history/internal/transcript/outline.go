package transcript

import (
	"bytes"
	"iter"

	"github.com/tidwall/gjson"
)

const (
	// outlineDepth is how far down values can be reached: a record, its message,
	// the content, a block, its input or content, a block of that, its text.
	outlineDepth = 6
	maxDepth     = 10_000
)

// outline finds the values of a JSON text in one pass, and decodes none of them.
//
// Most of a transcript is long strings that nobody needs. A general parser looks
// at each of their bytes, once for every level that is asked for, and that was
// half of the time of indexing. This one jumps from quote to quote, so it checks
// the structure, which shows a torn record, and not what is inside a string or a number.
type outline struct {
	text  []byte
	nodes []node
}

// node is a value. Its children follow it, up to next.
type node struct {
	keyStart, keyEnd, start, end, next int32
}

// value is a node of an outline, and is valid until the next parse. The zero value is an absent one.
type value struct {
	outline *outline
	index   int32
}

// parse returns the one value that text holds, and false if text is anything else.
func (o *outline) parse(text []byte) (value, bool) {
	o.text, o.nodes = text, o.nodes[:0]
	end := o.value(o.space(0), 0, 0, 0)
	return value{outline: o}, end >= 0 && o.space(end) == len(text)
}

func (o *outline) space(i int) int {
	for i < len(o.text) && (o.text[i] == ' ' || o.text[i] == '\t' || o.text[i] == '\r' || o.text[i] == '\n') {
		i++
	}
	return i
}

func (o *outline) at(i int) byte {
	if i < 0 || i >= len(o.text) {
		return 0
	}
	return o.text[i]
}

// value reads the value at i. Like the methods below it, it returns where that ends, or -1.
func (o *outline) value(i, depth, keyStart, keyEnd int) int {
	index := len(o.nodes)
	if depth <= outlineDepth {
		o.nodes = append(o.nodes, node{keyStart: int32(keyStart), keyEnd: int32(keyEnd), start: int32(i)})
	}
	var end int
	switch c := o.at(i); {
	case c == '"':
		end = o.string(i)
	case (c == '{' || c == '[') && depth < maxDepth:
		end = o.container(i, depth)
	default:
		end = o.word(i)
	}
	if depth <= outlineDepth {
		o.nodes[index].end, o.nodes[index].next = int32(end), int32(len(o.nodes))
	}
	return end
}

func (o *outline) string(i int) int {
	for {
		skip := bytes.IndexByte(o.text[i+1:], '"')
		if skip < 0 {
			return -1
		}
		i += 1 + skip
		backslashes := 0
		for o.text[i-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return i + 1
		}
	}
}

func (o *outline) word(start int) int {
	i := start
	for c := o.at(i); '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || c == '-' || c == '+' || c == '.' || c == 'E'; c = o.at(i) {
		i++
	}
	if i == start {
		return -1
	}
	return i
}

func (o *outline) container(i, depth int) int {
	closer := o.text[i] + 2 // '}' and ']' both come two after their opener
	if i = o.space(i + 1); o.at(i) == closer {
		return i + 1
	}
	for {
		var keyStart, keyEnd int
		if closer == '}' {
			if o.at(i) != '"' {
				return -1
			}
			keyStart, i = i+1, o.string(i)
			if i < 0 {
				return -1
			}
			keyEnd, i = i-1, o.space(i)
			if o.at(i) != ':' {
				return -1
			}
			i = o.space(i + 1)
		}
		if i = o.value(i, depth+1, keyStart, keyEnd); i < 0 {
			return -1
		}
		i = o.space(i)
		switch o.at(i) {
		case closer:
			return i + 1
		case ',':
			i = o.space(i + 1)
		default:
			return -1
		}
	}
}

// raw is the value's JSON.
func (v value) raw() []byte {
	if v.outline == nil {
		return nil
	}
	n := &v.outline.nodes[v.index]
	return v.outline.text[n.start:n.end]
}

// kind is the first byte of the value's JSON, or 0 if it is absent.
func (v value) kind() byte {
	if v.outline == nil {
		return 0
	}
	return v.raw()[0]
}

// children yields the members of an object, with their keys as written, or the elements of an array.
func (v value) children() iter.Seq2[[]byte, value] {
	return func(yield func([]byte, value) bool) {
		if v.outline == nil {
			return
		}
		nodes := v.outline.nodes
		for i := v.index + 1; i < nodes[v.index].next; i = nodes[i].next {
			if !yield(v.outline.text[nodes[i].keyStart:nodes[i].keyEnd], value{v.outline, i}) {
				return
			}
		}
	}
}

func (v value) get(key string) value {
	for name, child := range v.children() {
		if string(name) == key {
			return child
		}
	}
	return value{}
}

// is reports whether the value is this string, written without escapes.
func (v value) is(text string) bool {
	raw := v.raw()
	return v.kind() == '"' && string(raw[1:len(raw)-1]) == text
}

// str is the value if it is a string, and otherwise empty.
func (v value) str() string {
	if v.kind() != '"' {
		return ""
	}
	raw := v.raw()
	return unescape(raw[1 : len(raw)-1])
}

// start is about the first size bytes of str.
func (v value) start(size int) string {
	if raw := v.raw(); v.kind() == '"' && len(raw) > size+2 {
		return unescape(bytes.TrimRight(raw[1:size], `\`))
	}
	return v.str()
}

func unescape(text []byte) string {
	if bytes.IndexByte(text, '\\') < 0 {
		return string(text)
	}
	return gjson.Parse(`"` + string(text) + `"`).Str
}
