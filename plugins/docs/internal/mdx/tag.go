package mdx

import (
	"cmp"
	"regexp"
	"strings"
)

// tag is one JSX tag. A fragment has no name.
type tag struct {
	name                 string
	closing, selfClosing bool
	props                map[string]prop
}

type prop struct {
	text string
	// code says that text is an expression other than a plain string.
	code bool
}

// parseTag reads the tag that text starts with. If there is none, length is
// how much text it took to find that out.
func parseTag(text string) (t tag, length int, ok bool) {
	rest := text[1:]
	rest, t.closing = strings.CutPrefix(rest, "/")
	t.name, rest = cutName(rest)
	isFragment := t.name == "" && strings.HasPrefix(rest, ">")
	startsWithLetter := t.name != "" && (t.name[0]|0x20)-'a' < 26
	if !isFragment && !startsWithLetter {
		return t, 0, false
	}
	t.props = map[string]prop{}
	for {
		rest = strings.TrimLeft(rest, " \t\n")
		if rest, t.selfClosing = strings.CutPrefix(rest, "/"); t.selfClosing {
			rest = strings.TrimLeft(rest, " ")
		}
		if strings.HasPrefix(rest, ">") {
			return t, len(text) - len(rest) + 1, true
		}
		var name string
		name, rest = cutName(rest)
		if t.selfClosing || name == "" && !strings.HasPrefix(rest, "{") {
			return t, len(text) - len(rest), false
		}
		if name != "" {
			value, assigned := strings.CutPrefix(strings.TrimLeft(rest, " "), "=")
			if !assigned {
				if strings.HasPrefix(value, "\n\n") { // prose after a stray <
					return t, len(text) - len(rest), false
				}
				t.props[name] = prop{text: "true", code: true}
				continue
			}
			rest = strings.TrimLeft(value, " \t\n")
		}
		value, size := parseValue(rest)
		if size == 0 {
			return t, len(text), false
		}
		t.props[name], rest = value, rest[size:]
	}
}

func cutName(text string) (name, rest string) {
	at := 0
	for at < len(text) && (nameByte(text[at]) || at > 0 && strings.IndexByte(".:-", text[at]) >= 0) {
		at++
	}
	return text[:at], text[at:]
}

func parseValue(text string) (value prop, length int) {
	switch {
	case text == "":
	case text[0] == '"' || text[0] == '\'':
		if end := strings.IndexByte(text[1:], text[0]); end >= 0 {
			return prop{text: text[1 : end+1]}, end + 2
		}
	case text[0] == '{':
		if length = expressionLength(text); length > 0 {
			code := text[1 : length-1]
			if value, ok := literal(code); ok {
				return prop{text: value}, length
			}
			return prop{text: strings.TrimSpace(code), code: true}, length
		}
	default:
		length = max(0, strings.IndexAny(text, " \t\n>"))
		return prop{text: text[:length]}, length
	}
	return prop{}, 0
}

// component reports whether the tag is not plain HTML.
func (t tag) component() bool {
	return t.name == "" || t.name[0] < 'a' || strings.Contains(t.name, ".")
}

// void reports whether the tag has no children.
func (t tag) void() bool {
	switch t.name {
	case "br", "hr", "img", "input", "source", "meta", "link":
		return true
	}
	return t.selfClosing
}

var (
	innerTag = regexp.MustCompile(`</?[\w.]*(\s[^<>]*)?/?>`)
	// labelled finds the labels in a list of objects, and listed those in a list of strings.
	labelled = regexp.MustCompile(`\b(?:label|title|name|description)["']?\s*:\s*(?:"([^"\n]*)"|'([^'\n]*)')|(\w+)["']?:\s*\{`)
	listed   = regexp.MustCompile(`"([^"\n]*)"|'([^'\n]*)'`)
)

// text returns the first of the props that has something to read, on one line.
func (t tag) text(names ...string) string {
	for _, name := range names {
		value := t.props[name]
		if value.code && strings.HasPrefix(value.text, "<") {
			value = prop{text: innerTag.ReplaceAllString(value.text, "")}
		}
		if text := strings.Join(strings.Fields(value.text), " "); text != "" && !value.code {
			return text
		}
	}
	return ""
}

// caption returns, as Markdown, what a component's props say to the reader.
func (t tag) caption() string {
	var parts []string
	for _, name := range []string{"title", "label", "name", "path", "body", "query", "header", "heading", "summary"} {
		if text := t.text(name); text != "" && len(parts) > 0 {
			parts = append(parts, text)
		} else if href := t.text("href"); text != "" && href != "" {
			parts = append(parts, "**["+text+"]("+href+")**")
		} else if text != "" {
			parts = append(parts, "**"+text+"**")
		}
	}
	if traits := t.traits(); traits != "" && len(parts) > 0 {
		parts[0] += " (" + traits + ")"
	}
	for _, name := range []string{"description", "text", "caption", "tip", "alt"} {
		if text := t.text(name); text != "" {
			parts = append(parts, text)
		}
	}
	if labels := t.labels(); labels != "" {
		parts = append(parts, labels)
	}
	return strings.Join(parts, ": ")
}

// traits describes a component that documents a parameter.
func (t tag) traits() string {
	if t.text("name", "path", "body", "query", "header") == "" {
		return ""
	}
	var traits []string
	if kind := t.text("type"); kind != "" {
		traits = append(traits, "`"+kind+"`")
	}
	for _, flag := range []string{"required", "deprecated"} {
		if t.props[flag].text == "true" {
			traits = append(traits, flag)
		}
	}
	if value := t.props["default"].text; value != "" && len(traits) > 0 && !strings.Contains(value, "\n") {
		traits = append(traits, "default `"+value+"`")
	}
	return strings.Join(traits, ", ")
}

// labels returns the names of tabs that are given as a list, or the rows of a table of types.
func (t tag) labels() string {
	list, pattern := cmp.Or(t.props["items"].text, t.props["values"].text), listed
	if table := t.props["type"]; table.code && strings.HasPrefix(table.text, "{") {
		list = table.text
	}
	if strings.Contains(list, "{") {
		pattern = labelled
	}
	var labels []string
	for _, match := range pattern.FindAllStringSubmatch(list, -1) {
		labels = append(labels, strings.Join(match[1:], ""))
	}
	return strings.Join(labels, ", ")
}

// markup returns the Markdown that stands for an HTML element's two tags.
func (t tag) markup() (before, after string) {
	switch t.name {
	case "code", "kbd":
		return "`", "`"
	case "b", "strong", "summary":
		return "**", "**"
	case "i", "em":
		return "*", "*"
	case "br":
		return " ", ""
	case "td", "th":
		return "", " "
	case "li":
		return "- ", ""
	case "h1", "h2", "h3", "h4", "h5", "h6":
		return strings.Repeat("#", int(t.name[1]-'0')) + " ", ""
	case "a":
		if href := t.text("href"); href != "" {
			return "[", "](" + href + ")"
		}
	case "img":
		if alt := t.text("alt"); alt != "" {
			return "![" + alt + "](" + t.text("src") + ")", ""
		}
	}
	return "", ""
}
