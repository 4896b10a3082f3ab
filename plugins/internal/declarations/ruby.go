package declarations

import "strings"

// rubyBlock is a class, a module or a method whose lines are being read.
type rubyBlock struct {
	scope
	indent   int
	isMethod bool
	// hidden says that a line with `private` has been passed.
	hidden bool
}

// extractRuby goes by lines and their indentation, since only a full parser can match Ruby's `end`.
func extractRuby(_, source string) (found []Declaration) {
	blocks := []rubyBlock{{indent: -1}}
	var comment, skipUntil string
	for i, line := range strings.Split(source, "\n") {
		text := strings.TrimSpace(line)
		switch {
		case skipUntil != "":
			if strings.HasPrefix(text, skipUntil) {
				skipUntil = ""
			}
			continue
		case text == "":
			comment = ""
			continue
		case text[0] == '#':
			comment = comment[:min(len(comment), 8*maxSignature)] + text[1:] + "\n"
			continue
		}
		for blocks[len(blocks)-1].indent >= indentOf(line) {
			blocks = blocks[:len(blocks)-1]
		}
		around := &blocks[len(blocks)-1]
		around.hidden = around.hidden && text != "public" || text == "private"
		if name, kind := rubyDeclaration(text); name != "" && !around.isMethod && around.depth <= maxDepth {
			public := !around.hidden && !strings.HasPrefix(text, "private ")
			d := around.adopt(Declaration{Name: name, Kind: kind, Line: i + 1, Public: public, Signature: oneLine(text), Comment: dedent(comment)})
			inner := rubyBlock{scope: around.inside(d), indent: indentOf(line), isMethod: kind != Type && kind != Module}
			inner.inType = true // A module has methods too.
			found, blocks = append(found, d), append(blocks, inner)
		}
		comment, skipUntil = "", rubyTextEnd(text)
	}
	return found
}

// rubyTextEnd returns what ends the here-document or the comment that a line starts, if it starts one.
func rubyTextEnd(line string) string {
	if strings.HasPrefix(line, "=begin") {
		return "=end"
	}
	_, rest, _ := strings.Cut(line, "<<")
	if name := leadingWord(strings.TrimLeft(rest, `~-'"`)); name != "" && name[0]-'A' < 26 {
		return name
	}
	return ""
}

func leadingWord(text string) string {
	end := 0
	for end < len(text) && isWordByte(text[end]) {
		end++
	}
	return text[:end]
}

func rubyDeclaration(line string) (name string, kind Kind) {
	keyword, rest, _ := strings.Cut(strings.TrimPrefix(line, "private "), " ")
	rest = strings.TrimSpace(rest)
	switch keyword {
	case "class", "module":
		path, _, _ := strings.Cut(rest, " ")
		kind = Type
		if keyword == "module" {
			kind = Module
		}
		return leadingWord(path[strings.LastIndexByte(path, ':')+1:]), kind
	case "def":
		rest = strings.TrimPrefix(rest, "self.")
		if name = leadingWord(rest); len(name) < len(rest) && strings.IndexByte("?!=", rest[len(name)]) >= 0 && name != "" {
			name = rest[:len(name)+1]
		}
		return name, Function
	case "attr_reader", "attr_writer", "attr_accessor":
		return leadingWord(strings.TrimPrefix(rest, ":")), Variable
	}
	if keyword == leadingWord(keyword) && keyword != "" && keyword[0]-'A' < 26 && strings.HasPrefix(rest, "= ") {
		return keyword, Constant
	}
	return "", ""
}
