package declarations

import "strings"

// python reads a file by its logical lines.
type python struct{ *file }

// block is a class or a function whose body is being read.
type block struct {
	scope
	indent int
	// declaration is the index of the function among those found, or -1 for a class.
	declaration int
	// bodyIndent is that of the function's own statements, once one has been seen.
	bodyIndent int
}

func extractPython(name, source string) []Declaration {
	p := python{scan(dialect{hashComments: true, noSlashComments: true, tripleQuotes: true}, source)}
	if doc := p.docstring(0); doc != "" {
		p.found = append(p.found, Declaration{Name: moduleName(name, "__init__"), Kind: Module, Line: p.at(0).line, Public: true, Comment: doc})
	}
	blocks := []block{{indent: -1, declaration: -1}}
	for i := 0; i < len(p.tokens); {
		head := i
		for p.text(head) == "@" {
			head = p.lineAfter(head)
		}
		st := statement{start: i, head: head, end: p.lineAfter(head)}
		indent := p.at(i).start - strings.LastIndexByte(p.source[:p.at(i).start], '\n') - 1
		for blocks[len(blocks)-1].indent >= indent {
			blocks = blocks[:len(blocks)-1]
		}
		if around := &blocks[len(blocks)-1]; around.declaration >= 0 {
			p.inFunction(around, st, indent)
		} else if opened, opens := p.statement(around.scope, st); opens {
			opened.indent = indent
			blocks = append(blocks, opened)
		}
		i = st.end
	}
	return p.found
}

// lineAfter returns the first token of the logical line after the one that has token i.
func (p python) lineAfter(i int) int {
	for i = p.after(i); i < len(p.tokens) && (!p.at(i).first || p.text(i-1) == `\`); {
		i = p.after(i)
	}
	return i
}

// docstring returns the text of the string that is a whole statement at token i, if there is one.
func (p python) docstring(i int) string {
	if p.is(i, "r R u U") {
		i++
	}
	if p.at(i).kind != quoted || !p.at(i+1).first {
		return ""
	}
	return dedent(unquote(p.text(i)))
}

func isPublicInPython(name string) bool {
	return !strings.HasPrefix(name, "_") || strings.HasPrefix(name, "__") && strings.HasSuffix(name, "__")
}

// statement reads a line of a module or a class, and returns the block that it opens, if any.
func (p python) statement(in scope, st statement) (opened block, opens bool) {
	keyword := st.head
	if p.text(keyword) == "async" {
		keyword++
	}
	switch name := keyword + 1; {
	case p.is(keyword, "def class") && p.isWord(name) && in.depth <= maxDepth:
		return p.definition(in, st, keyword), true
	case p.text(keyword) == "type" && p.isWord(name) && p.is(name+1, "= ["):
		st.body = st.end
		p.declare(in, st, name, Type, isPublicInPython(p.text(name)))
	default:
		p.assignment(in, st, st.head)
	}
	return block{}, false
}

func (p python) definition(in scope, st statement, keyword int) block {
	name, kind, index := keyword+1, Type, -1
	if p.text(keyword) == "def" {
		kind, index = Function, len(p.found)
	}
	for st.body = name; st.body < st.end && p.text(st.body) != ":"; {
		st.body = p.after(st.body)
	}
	d := p.declare(in, st, name, kind, isPublicInPython(p.text(name)))
	if doc := p.docstring(st.body + 1); doc != "" {
		d.Comment = doc
	}
	for i := st.start; i < st.head; i = p.lineAfter(i) {
		if decorator := p.text(p.lineAfter(i) - 1); oneOf(decorator, "property cached_property setter") {
			d.Kind = Field
		} else if oneOf(decorator, "classmethod staticmethod") {
			d.Signature = "@" + decorator + " " + d.Signature
		}
	}
	if kind == Function {
		return block{scope: in, declaration: index}
	}
	return block{scope: in.inside(*d), declaration: -1}
}

// assignment reads `name = value` and `name: Type`. A string on the next line documents it.
func (p python) assignment(in scope, st statement, name int) {
	isKeyword := p.is(name, "else try finally except lambda")
	if !p.isWord(name) || !p.is(name+1, "= :") || name+2 >= st.end || isKeyword {
		return
	}
	kind, text := Variable, p.text(name)
	if text == strings.ToUpper(text) {
		kind = Constant
	}
	st.head, st.body = name, st.end
	if equals := p.find(name, st.end, "="); p.at(st.end-1).end-p.at(equals).start > maxBlock {
		st.body = equals
	}
	d := p.declare(in, st, name, kind, !strings.HasPrefix(text, "_"))
	if doc := p.docstring(st.end); doc != "" {
		d.Comment = doc
	}
}

// inFunction reads a line of a function's body: the attributes that __init__ sets, and a warning
// that the function is deprecated. A warning under a condition is about one way of calling it.
func (p python) inFunction(function *block, st statement, indent int) {
	if function.bodyIndent == 0 {
		function.bodyIndent = indent
	}
	d := &p.found[function.declaration]
	switch start := p.text(st.head) + p.text(st.head+1); {
	case indent != function.bodyIndent:
	case start == "self." && d.Name == "__init__":
		p.assignment(function.scope, st, st.head+2)
	case start == "warnings." || start == "warn(":
		var note strings.Builder
		for i := st.head; i < st.end; i++ {
			if p.at(i).kind == quoted {
				note.WriteString(unquote(p.text(i)))
			} else if strings.Contains(p.text(i), "Deprecat") {
				d.Deprecated, d.Deprecation = true, oneLine(note.String())
				return
			}
		}
	case p.callsDeprecationHelper(st):
		d.Deprecated = true
		d.Deprecation = oneLine(p.source[p.at(st.head).start:p.at(st.end-1).end])
	}
}

// callsDeprecationHelper reports whether a statement is a call such as deprecate("old", 14, "new"), with which a library
// words its own warnings. Only the library knows what the arguments mean, so the whole call serves as the note.
func (p python) callsDeprecationHelper(st statement) bool {
	name := st.head
	for p.text(name+1) == "." {
		name += 2
	}
	return p.text(name+1) == "(" && oneOf(strings.TrimLeft(p.text(name), "_"), "deprecate deprecated warn_deprecated deprecation_warning")
}
