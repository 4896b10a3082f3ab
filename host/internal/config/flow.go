package config

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// span is the text of one member of a flow mapping, without the comments and the comma around it.
type span struct{ from, to int }

// setFlow does what set does, for a mapping in braces. It changes the text of one member,
// since the encoder would reflow the whole and scatter its comments.
func (l *lines) setFlow(mapping, value *yaml.Node, path []string, asJSON bool) error {
	if len(mapping.Content) > 0 {
		asJSON = mapping.Content[0].Style == yaml.DoubleQuotedStyle
	}
	entry := &yaml.Node{Kind: yaml.MappingNode}
	i := find(mapping, path[0])
	if i >= 0 {
		key, inner := mapping.Content[i], mapping.Content[i+1]
		if len(path) > 1 && inner.Kind == yaml.MappingNode {
			return l.setFlow(inner, value, path[1:], asJSON)
		}
		key.HeadComment, key.LineComment, key.FootComment, inner.LineComment = "", "", "", "" // The comments remain in the file's text.
		entry.Content = []*yaml.Node{key, inner}
	}
	if value == nil && (i < 0 || len(path) > 1) {
		return nil
	}
	member, err := encodeMember(setNode(entry, value, path), asJSON)
	if err != nil {
		return err
	}
	text := strings.Join(l.all, "")
	start := len(strings.Join(l.all[:mapping.Line-1], "")) + len(string([]rune(l.all[mapping.Line-1])[:mapping.Column-1]))
	open := start + strings.IndexByte(text[start:], '{') // an anchor may come first
	members := splitFlow(text, open)
	if len(members) != len(mapping.Content)/2 {
		return errors.New("its braces cannot be edited in place: edit it by hand")
	}
	switch {
	case value == nil:
		text = without(text, members, i/2)
	case i >= 0:
		text = text[:members[i/2].from] + member + text[members[i/2].to:]
	case len(members) == 0:
		text = text[:open+1] + member + text[open+1:]
	default:
		last, gap := members[len(members)-1], " "
		if indent, alone := ownLines(text, last); alone {
			gap = l.eol + indent
		}
		text = text[:last.to] + "," + gap + member + text[last.to:]
	}
	l.all = slices.Collect(strings.Lines(text))
	return nil
}

// encodeMember returns the one member of entry on one line. A file that is JSON stays so.
func encodeMember(entry *yaml.Node, asJSON bool) (string, error) {
	entry.Style = yaml.FlowStyle
	encoded, err := yaml.Marshal(entry)
	if keys := (layer{}); asJSON && entry.Decode(&keys) == nil {
		encoded, err = json.Marshal(keys)
	}
	if err != nil {
		return "", err
	}
	braced := strings.TrimSpace(string(encoded))
	member := braced[1 : len(braced)-1]
	if asJSON {
		member = strings.Replace(member, `":`, `": `, 1)
	}
	return member, nil
}

// splitFlow finds the members of the mapping whose brace is at open.
func splitFlow(text string, open int) (members []span) {
	depth, previous, inMember := 0, byte('{'), false
	for at := open + 1; at < len(text); at++ {
		c, from := text[at], at
		switch {
		case strings.IndexByte(" \t\r\n", c) >= 0:
			continue
		case c == '#' && strings.IndexByte(" \t\n{[,", text[at-1]) >= 0:
			at += strings.IndexByte(text[at:]+"\n", '\n')
			continue
		case depth == 0 && c == '}':
			return members
		case depth == 0 && c == ',':
			previous, inMember = c, false
			continue
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		case c == '"' && strings.IndexByte("{[,:", previous) >= 0:
			at = closingQuote(text, at)
		case c == '\'' && strings.IndexByte("{[,:'", previous) >= 0: // a doubled quote closes and opens again
			at += 1 + strings.IndexByte(text[at+1:]+"'", '\'')
		}
		if !inMember {
			members = append(members, span{from: from})
		}
		previous = c
		inMember = true
		members[len(members)-1].to = at + 1
	}
	return nil
}

// closingQuote returns the end of the double-quoted string that opens at text[at].
func closingQuote(text string, at int) int {
	for at++; at < len(text) && text[at] != '"'; at++ {
		if text[at] == '\\' {
			at++
		}
	}
	return at
}

// ownLines reports whether nothing shares a line with the span, and returns its indentation.
func ownLines(text string, s span) (indent string, alone bool) {
	indent = text[strings.LastIndexByte(text[:s.from], '\n')+1 : s.from]
	rest, _, _ := strings.Cut(text[s.to:], "\n")
	return indent, strings.TrimSpace(indent+rest) == ""
}

// without removes a member with one of the commas beside it.
func without(text string, members []span, i int) string {
	removed := members[i]
	beside, _, _ := strings.Cut(text[removed.to:], "\n")
	if i > 0 && strings.TrimSpace(text[members[i-1].to:removed.from]) == "," && !strings.Contains(beside, "#") {
		return text[:members[i-1].to] + text[removed.to:]
	}
	if rest, found := strings.CutPrefix(strings.TrimLeft(text[removed.to:], " \t\r\n"), ","); found {
		removed.to = len(text) - len(strings.TrimLeft(rest, " \t"))
	}
	if indent, alone := ownLines(text, removed); alone {
		removed = span{removed.from - len(indent), removed.to + strings.IndexByte(text[removed.to:], '\n') + 1}
	}
	return text[:removed.from] + text[removed.to:]
}
