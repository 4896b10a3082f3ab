package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"plugdeck/internal/bom"
)

// Set returns a configuration file with value at path; a nil value deletes the
// key. Only the lines of that entry change.
func Set(content string, value any, path ...string) (string, error) {
	if !utf8.ValidString(content) || strings.ContainsAny(strings.ReplaceAll(content, "\r\n", ""), "\r\u0085\u2028\u2029") {
		return "", errors.New("it is not UTF-8 with LF or CRLF line ends, so it cannot be edited in place")
	}
	want, err := parseFile(File{Content: content})
	if err != nil {
		return "", err
	}
	var node *yaml.Node
	var plain any
	if value != nil {
		node = &yaml.Node{}
		if err := node.Encode(value); err != nil {
			return "", err
		}
		if err := node.Decode(&plain); err != nil {
			return "", err
		}
	}
	put(want, plain, path)

	mark, body := bom.Cut(content)
	text := &lines{all: slices.Collect(strings.Lines(body)), eol: "\n"}
	if strings.Contains(body, "\r\n") {
		text.eol = "\r\n"
	}
	root, _ := parseNode(body)
	if err := text.set(root, node, path); err != nil {
		return "", err
	}
	edited := mark + strings.Join(text.all, "")
	// Anchors and other rarities can make an edit of the text mean something else.
	if got, err := parseFile(File{Content: edited}); err != nil || !reflect.DeepEqual(prune(got), prune(want)) {
		return "", fmt.Errorf("%s cannot be changed without touching other keys: edit it by hand", strings.Join(path, "."))
	}
	return edited, nil
}

func put(keys layer, value any, path []string) {
	if len(path) == 1 {
		keys[path[0]] = value
		return
	}
	inner, ok := keys[path[0]].(layer)
	if !ok {
		inner = layer{}
		keys[path[0]] = inner
	}
	put(inner, value, path[1:])
}

// prune removes the keys whose values are empty.
func prune(keys layer) layer {
	for key, value := range keys {
		if inner, ok := value.(layer); value == nil || ok && len(prune(inner)) == 0 {
			delete(keys, key)
		}
	}
	return keys
}

// lines is a file being edited. Each line has its own ending.
type lines struct {
	all []string
	eol string
}

// set walks down the block mappings on path, and rewrites the one entry where they end.
func (l *lines) set(mapping, value *yaml.Node, path []string) error {
	end := len(l.all)
	if mapping == nil {
		return l.replace(end, end, 0, setNode(nil, value, path))
	}
	for mapping.Style&yaml.FlowStyle == 0 {
		indent := mapping.Content[0].Column - 1
		i := find(mapping, path[0])
		if i < 0 {
			end = l.lastContent(mapping.Line, end)
			return l.replace(end, end, indent, setNode(nil, value, path))
		}
		key, inner := mapping.Content[i], mapping.Content[i+1]
		if i+2 < len(mapping.Content) {
			end = mapping.Content[i+2].Line - 1
		}
		if len(path) > 1 && inner.Kind == yaml.MappingNode {
			mapping, path = inner, path[1:]
			continue
		}
		key.HeadComment, key.FootComment, inner.FootComment = "", "", "" // The comments remain in the file's text.
		entry := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{key, inner}}
		return l.replace(key.Line-1, l.lastContent(key.Line, end), indent, setNode(entry, value, path))
	}
	return l.setFlow(mapping, value, path, false)
}

// lastContent moves end back over blank lines, comments and the document's end, but not before least.
func (l *lines) lastContent(least, end int) int {
	for ; end > least; end-- {
		if line := strings.TrimSpace(l.all[end-1]); line != "" && line != "..." && line != "---" && line[0] != '#' {
			break
		}
	}
	return end
}

func (l *lines) replace(from, to, indent int, mapping *yaml.Node) error {
	var added []string
	if len(mapping.Content) > 0 {
		var encoded strings.Builder
		encoder := yaml.NewEncoder(&encoded)
		encoder.SetIndent(2)
		if err := errors.Join(encoder.Encode(mapping), encoder.Close()); err != nil {
			return err
		}
		for line := range strings.Lines(encoded.String()) {
			added = append(added, strings.Repeat(" ", indent)+strings.TrimSuffix(line, "\n")+l.eol)
		}
		if from > 0 && !strings.HasSuffix(l.all[from-1], "\n") {
			l.all[from-1] += l.eol
		}
	}
	l.all = slices.Replace(l.all, from, to, added...)
	return nil
}

func find(mapping *yaml.Node, name string) int {
	for i := 0; i < len(mapping.Content); i += 2 {
		if strings.EqualFold(mapping.Content[i].Value, name) {
			return i
		}
	}
	return -1
}

// setNode returns node, or a new mapping in its place, with value at path.
func setNode(node, value *yaml.Node, path []string) *yaml.Node {
	switch {
	case node != nil && node.Kind == yaml.AliasNode: // the others that share the anchor keep their value
		alias := &yaml.Node{Kind: yaml.AliasNode, Value: node.Value, Alias: node.Alias}
		node = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: "<<"}, alias}}
	case node == nil || node.Kind != yaml.MappingNode:
		node = &yaml.Node{Kind: yaml.MappingNode}
	}
	i := find(node, path[0])
	switch {
	case i >= 0 && value == nil && len(path) > 1 && node.Content[i+1].Kind != yaml.MappingNode:
		return node
	case i < 0 && value == nil:
		return node
	case i < 0:
		i = len(node.Content)
		node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: path[0]}, &yaml.Node{})
	case value == nil && len(path) == 1:
		node.Content = slices.Delete(node.Content, i, i+2)
		return node
	}
	key, old := node.Content[i], node.Content[i+1]
	if len(path) > 1 {
		value = setNode(old, value, path[1:])
	}
	if value != old && old.LineComment != "" {
		if value.Kind == yaml.ScalarNode {
			value.LineComment = old.LineComment
		} else {
			key.LineComment = old.LineComment
		}
	}
	node.Content[i+1] = value
	return node
}
