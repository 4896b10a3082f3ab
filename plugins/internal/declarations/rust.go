package declarations

import "strings"

type rust struct{ *file }

func extractRust(name, source string) []Declaration {
	r := rust{scan(dialect{nestedComments: true, longStrings: true, lifetimes: true}, source)}
	var doc strings.Builder
	line := 0
	for _, comment := range r.comments[:r.at(r.afterInnerAttributes(0)).comments] {
		if isInnerDoc(comment.text) {
			doc.WriteString(withoutMarks(comment.text) + "\n")
			if line == 0 {
				line = comment.line
			}
		}
	}
	if line > 0 {
		r.found = append(r.found, Declaration{Name: moduleName(name, "mod"), Kind: Module, Line: line, Public: true,
			Comment: dedent(doc.String())})
	}
	r.block(scope{}, 0, len(r.tokens), false)
	return r.found
}

func (r rust) afterInnerAttributes(i int) int {
	for r.text(i) == "#" && r.text(i+1) == "!" {
		i = r.after(i + 2)
	}
	return i
}

// block reads the items in tokens [from, to). Those of a trait are public without saying so.
func (r rust) block(in scope, from, to int, inTrait bool) {
	for i := r.afterInnerAttributes(from); i < to && in.depth <= maxDepth; {
		st := statement{start: i, head: min(r.afterAnnotations(i), to)}
		keyword := r.afterVisibility(st.head)
		for r.isQualifier(keyword) {
			keyword++
		}
		terminators := "; {"
		if r.is(keyword, "const static type use") {
			terminators = ";"
		}
		for st.body = st.head; st.body < to && !r.is(st.body, terminators); {
			st.body = r.after(st.body)
		}
		st.end = r.after(st.body)
		r.item(in, st, keyword, inTrait || r.isPublic(st))
		i = st.end
	}
}

func (r rust) afterVisibility(i int) int {
	if r.text(i) == "pub" && r.text(i+1) == "(" {
		return r.after(i + 1)
	} else if r.text(i) == "pub" {
		return i + 1
	}
	return i
}

func (r rust) isQualifier(i int) bool {
	isConstFunction := r.text(i) == "const" && r.is(i+1, "fn unsafe async extern")
	return isConstFunction || r.is(i, "async unsafe default extern") || r.at(i).kind == quoted
}

func (r rust) isPublic(st statement) bool {
	attributes := r.signature(st.start, st.head)
	isMarked := r.text(st.head) == "pub" && r.text(st.head+1) != "(" || strings.Contains(attributes, "macro_export")
	return isMarked && !strings.Contains(attributes, "doc(hidden)")
}

func rustKind(keyword string) Kind {
	switch keyword {
	case "fn":
		return Function
	case "struct", "enum", "union", "trait", "type":
		return Type
	case "const":
		return Constant
	case "static":
		return Variable
	case "mod":
		return Module
	case "macro_rules":
		return Macro
	}
	return ""
}

func (r rust) item(in scope, st statement, keyword int, public bool) {
	name, kind := keyword+1, rustKind(r.text(keyword))
	if r.is(name, "mut !") {
		name++
	}
	if r.text(name) == "r" && r.text(name+1) == "#" {
		name += 2
	}
	if kind != "" && r.isWord(name) && name < st.body && r.text(name) != "_" {
		r.members(in.inside(*r.declare(in, st, name, kind, public)), r.text(keyword), st.body)
		return
	}
	in.depth++
	if !r.isBlock(st.body) {
		return
	}
	// What is left is an impl, an extern block, or a macro such as cfg_if! that wraps items.
	if r.text(keyword) == "impl" {
		in.owner, in.inType = r.implemented(keyword, st.body), true
	}
	r.block(in, st.body+1, r.at(st.body).closer, false)
}

// implemented returns the name of the type in `impl<T> Trait for path::Type<T> where …`.
func (r rust) implemented(keyword, body int) (name string) {
	from := r.afterGenerics(keyword+1, body)
	to := r.find(from, body, "where")
	if after := r.find(from, to, "for"); after < to {
		from = after + 1
	}
	for i, end := from, r.find(from, to, "< +"); i < end; i++ {
		if r.isWord(i) {
			name = r.text(i)
		}
	}
	return name
}

func (r rust) members(in scope, keyword string, body int) {
	if !r.isBlock(body) {
		return
	}
	switch keyword {
	case "mod", "trait":
		r.block(in, body+1, r.at(body).closer, keyword == "trait")
	case "struct", "union", "enum":
		r.items(body, func(item statement) {
			switch name := r.afterVisibility(item.head); {
			case !r.isWord(name):
			case keyword == "enum":
				r.declare(in, item, name, Constant, true)
			default:
				r.declare(in, item, name, Variable, r.isPublic(item))
			}
		})
	}
}
