package declarations

import "strings"

// clike reads Java, Kotlin, C#, Swift, PHP, C and C++. It knows their keywords, and the shape
// `Type name(…)`. It does not expand macros, so what a macro declares is not found.
type clike struct{ *file }

func (d dialect) extract(_, source string) []Declaration {
	if rest, isPHP := strings.CutPrefix(source, "<?php"); isPHP {
		source = rest
	}
	c := clike{scan(d, source)}
	c.block(scope{}, 0, len(c.tokens), d.publicByDefault)
	return c.found
}

// block reads tokens [from, to). public is what a declaration without a modifier is.
func (c clike) block(in scope, from, to int, public bool) {
	for i := from; i < to && in.depth <= maxDepth; {
		switch {
		case c.at(i).kind == directive:
			c.define(i)
			i++
		case c.is(i, "public private protected") && c.text(i+1) == ":":
			public, i = c.text(i) != "private", i+2
		default:
			st := c.bounds(i, to)
			c.statement(in, st, public)
			i = max(st.end, i+1)
		}
	}
}

func (c clike) define(i int) {
	rest, isDefine := strings.CutPrefix(strings.TrimLeft(c.text(i), "# \t"), "define")
	if name := leadingWord(strings.TrimLeft(rest, " \t")); isDefine && name != "" {
		c.declare(scope{}, statement{i, i, i + 1, i + 1}, i, Macro, true).Name = name
	}
}

// bounds finds the end of a statement: a semicolon, a body, or in Kotlin and Swift the end of a line.
func (c clike) bounds(start, to int) statement {
	st := statement{start: start, head: min(c.afterAnnotations(start), to), body: to, end: to}
	if c.text(st.head) == "template" {
		st.head = c.afterGenerics(st.head+1, to)
	}
	for i, hasValue := st.head, false; i < to; i = c.after(i) {
		hasValue = hasValue || c.is(i, "= =>") && c.text(i-1) != "operator"
		endsLine := c.endsAtNewline && c.at(i).first && !c.continues(i)
		switch {
		case i > st.head && (endsLine || c.at(i).kind == directive):
			st.body, st.end = i, i
		case c.text(i) == ";":
			st.body, st.end = i, i+1
		case c.isBlock(i) && !hasValue:
			st.body, st.end = i, c.after(i)
		default:
			continue
		}
		break
	}
	return st
}

func (c clike) statement(in scope, st statement, public bool) {
	if c.is(st.head, "import package using use return if for foreach while switch friend throw try") {
		return
	}
	stop := c.find(st.head, st.body, "( = => :")
	isHidden := c.find(st.head, stop, "private fileprivate internal") < stop || c.text(st.head) == "static" && c.directives && !in.inType
	public = !isHidden && (public || c.find(st.head, stop, "public open protected") < stop)
	keyword := c.find(st.head, stop, "class struct interface enum record trait protocol object union namespace extension actor")
	// Where types come first, such a keyword may only start the type of a variable, or of what a C function returns.
	hasNoBody := !c.isBlock(st.body) && c.text(keyword) != "record"
	isResult := c.text(stop) == "(" && c.is(keyword, "struct enum union") && c.publicByDefault
	isTypeOfVariable := c.typeFirst && (hasNoBody || isResult || c.text(keyword) == "object")
	switch {
	case c.text(st.head) == "extern" && c.isBlock(st.body) && stop == st.body:
		in.depth++
		c.block(in, st.body+1, c.at(st.body).closer, public)
	case keyword < stop && !isTypeOfVariable && !c.is(keyword+1, "func var let fun"):
		c.container(in, st, keyword, public)
	case c.typeFirst:
		c.typed(in, st, public)
	default:
		c.keyworded(in, st, public)
	}
}

// container reads a type or a namespace, with its members.
func (c clike) container(in scope, st statement, keyword int, public bool) {
	name, kind := c.containerName(st, keyword), Type
	if c.text(keyword) == "namespace" {
		kind, public = Module, true
	}
	inner := in
	inner.depth++
	switch {
	case !c.isWord(name):
	case c.text(keyword) == "extension":
		inner.owner, inner.inType = c.text(name), true
	default:
		inner = in.inside(*c.declare(in, st, name, kind, public))
	}
	if !c.isBlock(st.body) {
		return
	}
	from, to := st.body+1, c.at(st.body).closer
	if hasCases := c.text(c.afterAnnotations(from)) == "case"; c.text(keyword) == "enum" && !hasCases {
		c.items(st.body, func(item statement) {
			from = item.end
			if c.isWord(item.head) {
				c.declare(inner, item, item.head, Constant, true)
			}
		})
	}
	isCPlusPlusClass := c.directives && c.text(keyword) == "class"
	c.block(inner, from, to, c.publicByDefault && !isCPlusPlusClass || c.is(keyword, "interface protocol"))
}

// containerName returns the last word of `enum class Name`, `namespace a.b` and `class EXPORT Name`.
// The name of `typedef struct {…} Name` follows its body.
func (c clike) containerName(st statement, keyword int) int {
	if c.text(st.head) == "typedef" && c.isBlock(st.body) && c.isWord(st.end) {
		return st.end
	}
	name := keyword + 1
	for name+1 < st.body {
		isPrefix := c.is(name, "class struct") || c.directives && c.text(name) == strings.ToUpper(c.text(name))
		isBeforeName := c.isWord(name) && c.isWord(name+1) && c.text(name+1) != "final"
		switch {
		case c.is(name+1, `. :: \`):
			name += 2
		case isPrefix && isBeforeName:
			name++
		default:
			return name
		}
	}
	return name
}

// keyworded reads what Kotlin, Swift and PHP declare with a keyword.
func (c clike) keyworded(in scope, st statement, public bool) {
	stop := c.find(st.head, st.body, "= :")
	keyword := c.find(st.head, stop, "fun func function val var let typealias case init")
	if keyword == stop {
		keyword = c.find(st.head, stop, "const")
	}
	name, kind := c.afterGenerics(keyword+1, stop), Variable
	for c.is(c.afterGenerics(name+1, stop), ". ?") || c.text(name) == "&" { // Kotlin's receiver, and PHP's reference.
		if name = c.afterGenerics(name+1, stop); c.is(name, ". ?") {
			name++
		}
	}
	switch {
	case keyword == stop && in.inType && strings.HasPrefix(c.text(stop-1), "$"):
		name = stop - 1
	case keyword == stop:
		return
	case c.text(keyword) == "init" && c.text(name) == "(":
		name, kind = keyword, Function
	case c.is(keyword, "fun func function"):
		kind, st.body = Function, c.find(name, st.body, "=")
	case c.text(keyword) == "typealias":
		kind = Type
	case c.is(keyword, "case const") || c.text(keyword-1) == "const":
		kind, public = Constant, public || c.text(keyword) == "case"
	}
	if c.isWord(name) && name < st.end && c.text(name) != "$" {
		d := c.declare(in, st, name, kind, public)
		d.Name = strings.TrimPrefix(d.Name, "$")
	}
}

// typed reads `Type name(…)` and `Type name`.
func (c clike) typed(in scope, st statement, public bool) {
	stop := c.find(st.head, st.body, "( = => : ,")
	name, kind := c.wordBefore(st.head, stop), Variable
	switch {
	case c.text(stop) == "(" && c.text(stop+1) == "*" && c.isWord(stop+2) && stop < st.body: // a pointer to a function
		name = stop + 2
	case c.text(stop) == "(":
		kind, st.body = Function, c.find(stop, st.body, "=> :")
	case c.find(st.head, stop, "const final constexpr") < stop && c.text(stop) == "=":
		kind = Constant
	}
	if c.text(st.head) == "typedef" {
		kind = Type
	}
	isConstructor := kind == Function && strings.HasSuffix("."+in.owner, "."+c.text(name))
	isForward := c.is(name-1, "class struct enum union namespace . ->")
	lacksType := name == st.head && !isConstructor
	if !c.isWord(name) || lacksType || isForward || c.is(name, "operator static") {
		return
	}
	if c.text(name-1) == "::" && c.isWord(name-2) {
		in = in.inside(in.adopt(Declaration{Name: c.text(name - 2), Kind: Type, Public: true}))
	}
	c.declare(in, st, name, kind, public)
}

// wordBefore returns the last word in tokens [from, to) outside all brackets, or -1.
func (c clike) wordBefore(from, to int) int {
	last := -1
	for i, depth := from, 0; i < to; i = c.after(i) {
		if depth = c.angle(i, depth); depth == 0 && c.isWord(i) {
			last = i
		}
	}
	return last
}
