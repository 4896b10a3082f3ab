package edit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"plugdeck/internal/bom"
)

// Append stands, as the last key of a path, for a new element at the end of an array.
const Append = "-"

// A path is the keys from the top of a document down; an array's are its
// indexes in decimal. A document may be empty or start with a byte-order mark.
// Where a key is repeated the last one counts, as it does for Claude Code.

// GetJSON decodes the value at path into value, and reports whether there is one.
func GetJSON(document []byte, value any, path ...string) (found bool, err error) {
	chain, err := descend(document, path)
	if err != nil || len(chain) <= len(path) {
		return false, err
	}
	at := chain[len(path)]
	var wrongType *json.UnmarshalTypeError
	if err := json.Unmarshal(document[at.start:at.end], value); errors.As(err, &wrongType) {
		// The decoder's own message would name Go's types.
		if wrongType.Field != "" {
			path = append(slices.Clip(path), wrongType.Field)
		}
		return false, fmt.Errorf("%s has a JSON %s where none belongs: mend it, then try again", describe(path), wrongType.Value)
	} else if err != nil {
		return false, fmt.Errorf("%s: %w", describe(path), err)
	}
	return true, nil
}

// SetJSON returns document with value at path, making the objects on the way.
// New text follows the document's indentation and line ends.
func SetJSON(document []byte, value any, path ...string) ([]byte, error) {
	if isBlank(document) {
		document = append(bytes.TrimRight(bytes.Clone(document), " \t\r\n"), "{}\n"...)
	}
	chain, err := descend(document, path)
	if err != nil {
		return nil, err
	}
	style, last := styleOf(document), chain[len(chain)-1]
	missing := path[len(chain)-1:]
	if len(missing) == 0 || document[last.start] == 'n' { // replace the value, or a null on the way to it
		text, err := style.encode(nest(value, missing), indentAt(document, last.start))
		return splice(document, last.start, last.end, text), err
	}

	isArray := document[last.start] == '['
	if isArray != (missing[0] == Append) {
		return nil, fmt.Errorf("%s is not of the expected type, so it was left as it is", describe(path[:len(chain)-1]))
	}
	siblings := children(document, last)
	outer := indentAt(document, last.start)
	indent := outer + style.indent
	from := last.start + 1
	to := last.end - 1
	before, after := style.newline+indent, style.newline+outer
	if n := len(siblings); n > 0 {
		from, to, after = siblings[n-1].end, siblings[n-1].end, ""
		if bytes.ContainsRune(document[last.start:siblings[0].lead], '\n') {
			indent = indentAt(document, siblings[0].lead)
			before = "," + style.newline + indent
		} else {
			before, style = ",", layout{}
		}
	} else if style.indent == "" {
		before, after = "", ""
	}
	text, err := style.encode(nest(value, missing[1:]), indent)
	if !isArray {
		key, _ := style.encode(missing[0], "") // Encoding a string cannot fail.
		before += key + ":"
		if style.indent != "" {
			before += " "
		}
	}
	return splice(document, from, to, before+text+after), err
}

// DeleteJSON returns document without the value at path, if it has one.
func DeleteJSON(document []byte, path ...string) ([]byte, error) {
	chain, err := descend(document, path)
	if err != nil || len(chain) <= len(path) || len(path) == 0 {
		return document, err
	}
	parent, toDelete := chain[len(path)-1], chain[len(path)]
	siblings := children(document, parent)
	switch i := slices.Index(siblings, toDelete); {
	case len(siblings) == 1:
		document = splice(document, parent.start+1, parent.end-1, "")
	case i == 0:
		document = splice(document, toDelete.lead, siblings[1].lead, "")
	default:
		document = splice(document, siblings[i-1].end, toDelete.end, "")
	}
	if document[parent.start] == '{' { // an earlier copy of the key would now count
		return DeleteJSON(document, path...)
	}
	return document, nil
}

// node is a value's place in a document. lead is where its key starts, or the
// value itself in an array.
type node struct {
	key              string
	lead, start, end int
}

// descend returns the top value and then those along path, as far as they exist.
func descend(document []byte, path []string) ([]node, error) {
	if isBlank(document) {
		return nil, nil
	}
	_, body := bom.Cut(document)
	if !json.Valid(body) {
		return nil, syntaxError(body)
	}
	start := len(document) - len(bytes.TrimLeft(body, " \t\r\n"))
	chain := []node{{lead: start, start: start, end: len(bytes.TrimRight(document, " \t\r\n"))}}
	for depth, key := range path {
		parent := chain[depth]
		if strings.IndexByte("{[n", document[parent.start]) < 0 {
			return nil, fmt.Errorf("%s is not an object or a list, so it was left as it is", describe(path[:depth]))
		}
		for _, child := range slices.Backward(children(document, parent)) {
			if child.key == key {
				chain = append(chain, child)
				break
			}
		}
		if len(chain) == depth+1 {
			break
		}
	}
	return chain, nil
}

// syntaxError says where a document stops being JSON, in a person's words. It quotes one character at most, and so no secret.
func syntaxError(body []byte) error {
	// The added space tells a document that ends too early from one whose last character is wrong.
	syntax, _ := errors.AsType[*json.SyntaxError](json.Unmarshal(append(slices.Clip(body), ' '), new(json.RawMessage)))
	at := min(int(syntax.Offset)-1, len(body))
	found, _ := utf8.DecodeRune(body[at:])
	before := bytes.TrimRight(body[:at], " \t\r\n")
	cause := fmt.Sprintf("%q does not belong here", found)
	switch {
	case at == len(body):
		at, cause = len(before), "it ends before all its brackets and quotes are closed"
	case bytes.HasSuffix(before, []byte(",")) && (found == '}' || found == ']'):
		at, cause = len(before)-1, "no comma may follow the last item"
	case found == '/' || found == '#':
		cause = "JSON has no comments"
	case found == '"':
		cause = "a comma or a colon is missing before this"
	case found == '\n' || found == '\r':
		cause = "the line ends inside a value"
	}
	lines := bytes.Split(body[:at], []byte("\n"))
	return fmt.Errorf("not valid JSON at line %d, column %d (%s): mend it, then try again",
		len(lines), 1+utf8.RuneCount(lines[len(lines)-1]), cause)
}

// children lists the members of a valid object or array.
func children(document []byte, parent node) []node {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(document[parent.start:parent.end]),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	next := func() (start, end int, ok bool) {
		raw, err := decoder.ReadValue() // fails only at the closing bracket
		end = parent.start + int(decoder.InputOffset())
		return end - len(raw), end, err == nil
	}
	_, _ = decoder.ReadToken()
	var nodes []node
	for {
		start, end, ok := next()
		if !ok {
			return nodes
		}
		child := node{strconv.Itoa(len(nodes)), start, start, end}
		if document[parent.start] == '{' {
			key, _ := jsontext.AppendUnquote(nil, document[start:end])
			child.key = string(key)
			child.start, child.end, _ = next()
		}
		nodes = append(nodes, child)
	}
}

// nest wraps value in the objects and arrays that path names.
func nest(value any, path []string) any {
	for _, key := range slices.Backward(path) {
		if key == Append {
			value = []any{value}
		} else {
			value = map[string]any{key: value}
		}
	}
	return value
}

// layout is how a document is laid out. The zero value is on one line.
type layout struct{ indent, newline string }

func styleOf(document []byte) layout {
	style := layout{"  ", "\n"}
	if bytes.Contains(document, []byte("\r\n")) {
		style.newline = "\r\n"
	}
	for line := range bytes.Lines(document) {
		if indent := indentAt(line, 0); indent != "" && len(bytes.TrimSpace(line)) > 0 {
			style.indent = indent
			return style
		}
	}
	if bytes.ContainsRune(document, '"') && !bytes.ContainsRune(bytes.TrimSpace(document), '\n') {
		return layout{}
	}
	return style
}

func (l layout) encode(value any, indent string) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if l.indent != "" {
		encoder.SetIndent(indent, l.indent)
	}
	err := encoder.Encode(value)
	return strings.ReplaceAll(strings.TrimSuffix(text.String(), "\n"), "\n", l.newline), err
}

// indentAt returns the indentation of the line that holds offset.
func indentAt(document []byte, offset int) string {
	line := document[bytes.LastIndexByte(document[:offset], '\n')+1:]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

func isBlank(document []byte) bool {
	_, body := bom.Cut(document)
	return len(bytes.Trim(body, " \t\r\n")) == 0
}

func splice(document []byte, from, to int, text string) []byte {
	return slices.Concat(document[:from], []byte(text), document[to:])
}

func describe(path []string) string {
	if len(path) == 0 {
		return "the top level"
	}
	return strings.Join(path, ".")
}
