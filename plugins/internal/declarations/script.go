package declarations

import (
	"path"
	"strings"
)

// script reads TypeScript and JavaScript.
type script struct {
	*file
	// ambient says that it is a .d.ts file, in which whatever is not marked private is there to be used.
	ambient bool
	// exports has, for each name that is exported apart from its declaration, the names that it is exported as.
	exports map[string][]string
}

func extractScript(name, source string) []Declaration {
	s := script{file: scan(dialect{script: true}, source), exports: map[string][]string{}}
	s.ambient = strings.EqualFold(path.Ext(strings.TrimSuffix(name, path.Ext(name))), ".d")
	s.statements(scope{}, 0, len(s.tokens))
	return s.applyExports()
}

// applyExports makes public what an export list names, with its members, and adds the names that the list gives it.
// Until now Public has only said that a member is not marked private.
func (s *script) applyExports() []Declaration {
	all := make([]Declaration, 0, len(s.found))
	for _, d := range s.found {
		top, _, _ := strings.Cut(d.FullName(), ".")
		aliases, isExported := s.exports[top]
		isInternal := strings.Contains(d.Comment, "@internal") || strings.Contains(d.Comment, "@private")
		d.Public = d.Public && (isExported || s.ambient) && !isInternal
		all = append(all, d)
		for _, alias := range aliases {
			// A bundler's own aliases have one or two letters.
			if d.Owner == "" && alias != top && alias != "default" && len(alias) > 2 {
				d.Name = alias
				all = append(all, d)
			}
		}
	}
	return all
}

func (s *script) export(name, as string) {
	if len(s.exports[name]) < maxDepth {
		s.exports[name] = append(s.exports[name], as)
	}
}

// bounds finds the end of the statement or member that starts at a token. One of the separators ends it,
// and so does the end of a line that nothing continues. If it may have a body, the body ends it too.
func (s *script) bounds(start, head, to int, separators string, mayHaveBody bool) statement {
	i := head
	for depth := 0; i < to; i = s.after(i) {
		switch {
		case i > head && s.at(i).first && !s.continues(i):
			return statement{start, head, i, i}
		case s.is(i, separators) && (depth == 0 || s.text(i) == ";"):
			return statement{start, head, i, i + 1}
		case mayHaveBody && depth == 0 && s.isBlock(i) && !s.is(i-1, ": | & => ? = extends is"):
			return statement{start, head, i, s.after(i)}
		}
		depth = s.angle(i, depth)
	}
	return statement{start, head, to, to}
}

func (s *script) statements(in scope, from, to int) {
	for i := from; i < to && in.depth <= maxDepth; {
		head := min(s.afterAnnotations(i), to)
		keyword := head
		for s.is(keyword, "export default declare abstract async") && s.isWord(keyword+1) || s.text(keyword)+s.text(keyword+1) == "constenum" {
			keyword++
		}
		hasBody := s.is(keyword, "function class interface enum namespace module global") && !s.is(keyword+1, ". =")
		st := s.bounds(i, head, to, ";", hasBody)
		s.statement(in, st, keyword)
		i = max(st.end, i+1)
	}
}

func (s *script) statement(in scope, st statement, keyword int) {
	name := keyword + 1
	if s.text(name) == "*" {
		name++
	}
	before := len(s.found)
	switch isNamed := s.isWord(name) && name < st.body && !s.is(name, "extends implements"); {
	case s.is(keyword, "module global") && s.isBlock(st.body) && !isNamed:
		s.statements(scope{depth: in.depth + 1}, st.body+1, s.at(st.body).closer)
	case s.is(keyword, "function class interface enum namespace module type") && isNamed:
		s.named(in, st, keyword, name)
	case s.is(keyword, "const let var"):
		s.variables(in, st, keyword)
	case s.text(st.head) == "export":
		s.exportList(st)
	default:
		s.assignment(in, st)
	}
	for _, d := range s.found[before:] {
		if s.text(st.head) == "export" && d.Owner == "" {
			s.export(d.Name, d.Name)
		}
	}
}

// isVisible reports whether a statement in a namespace is exported from it. At the top of a file, the export list decides.
func (s *script) isVisible(in scope, st statement) bool {
	return in.owner == "" || s.ambient || s.text(st.head) == "export"
}

func (s *script) named(in scope, st statement, keyword, name int) {
	kind := Type
	if s.text(keyword) == "function" {
		kind = Function
	} else if s.is(keyword, "namespace module") {
		kind = Module
	}
	inner := in.inside(*s.declare(in, st, name, kind, s.isVisible(in, st)))
	switch {
	case s.is(keyword, "type function"):
		s.typeLiterals(inner, name, st.body, kind == Function)
	case !s.isBlock(st.body):
	case kind == Module:
		s.statements(inner, st.body+1, s.at(st.body).closer)
	case s.text(keyword) == "enum":
		s.items(st.body, func(item statement) { s.member(inner, item, item.head, Constant) })
	default:
		s.members(inner, st.body, false)
	}
}

// variables reads `const a = 1, b = 2`. What is only imported, or is destructured, is no declaration.
func (s *script) variables(in scope, st statement, keyword int) {
	kind := Variable
	if s.text(keyword) == "const" {
		kind = Constant
	}
	for name := keyword + 1; name < st.body; {
		end := s.find(name, st.body, ",")
		if value := s.find(name, end, "=") + 1; s.isWord(name) && s.text(value) != "require" {
			one := st
			one.body = end
			if name > keyword+1 {
				one.start, one.head = name, name
			}
			s.value(in, one, name, value, kind)
		}
		name = end + 1
	}
}

// value declares a name that may have a type, and may be given the value that starts at a token.
func (s *script) value(in scope, st statement, name, value int, kind Kind) {
	end := st.body
	if body := s.functionBody(value, end); body > 0 {
		kind, st.body = Function, body
	} else if class := s.find(value, end, "{"); s.text(value) == "class" && s.isBlock(class) {
		st.body = class
		s.members(in.inside(*s.declare(in, st, name, Type, true)), class, false)
		return
	}
	d := *s.declare(in, st, name, kind, in.inType || s.isVisible(in, st))
	s.typeLiterals(in.inside(d), name, min(value, end), false)
}

// functionBody returns where the body starts if tokens [from, to) are a function, and otherwise 0.
func (s *script) functionBody(from, to int) int {
	if s.text(from) == "async" {
		from++
	}
	if from >= to {
		return 0
	}
	if s.text(from) == "function" {
		return s.find(from, to, "{")
	}
	parameters := s.afterGenerics(from, to)
	if arrow := s.find(parameters, to, "=>"); arrow < to && (s.text(parameters) == "(" || arrow == from+1) {
		return arrow + 1
	}
	return 0
}

// exportList reads `export {a, b as c}`, `export default a` and `export = a`.
func (s *script) exportList(st statement) {
	list := st.head + 1
	if s.is(list, "type default =") {
		list++
	}
	if s.isWord(list) {
		s.export(s.text(list), "default")
	} else if s.isBlock(list) && s.text(s.after(list)) != "from" {
		s.items(list, func(item statement) {
			name := item.head
			if s.text(name) == "type" && s.isWord(name+1) && s.text(name+1) != "as" {
				name++
			}
			if s.text(name+1) == "as" {
				s.export(s.text(name), s.text(name+2))
			} else {
				s.export(s.text(name), s.text(name))
			}
		})
	}
}

// assignment reads what CommonJS exports, and the methods that are put on a prototype.
func (s *script) assignment(in scope, st statement) {
	equals := s.find(st.head, st.body, "=")
	if equals == st.body || !s.isWord(equals-1) {
		return
	}
	name, value := equals-1, equals+1
	switch target := strings.TrimPrefix(s.signature(st.head, equals), "module."); {
	case target == "exports" && s.isBlock(value):
		s.items(value, s.exportedProperty)
	case target == "exports" && s.is(value, "function class async"):
		before := len(s.found)
		st = s.bounds(st.start, value, st.end, ";", true)
		s.statement(in, st, s.find(value, st.body, "function class"))
		if len(s.found) > before {
			s.export(s.found[before].Name, "default")
		}
	case target == "exports":
		s.export(s.text(value), "default")
	case target == "exports."+s.text(name) && s.isWord(value) && value+1 == st.body:
		s.export(s.text(value), s.text(name))
	case target == "exports."+s.text(name):
		s.value(in, st, name, value, Variable)
		s.export(s.text(name), s.text(name))
	case target == s.text(st.head)+".prototype."+s.text(name):
		s.value(scope{owner: s.text(st.head), inType: true, depth: in.depth}, st, name, value, Variable)
	}
}

// exportedProperty reads one property of `module.exports = {…}`.
func (s *script) exportedProperty(item statement) {
	name := item.head
	if s.text(name) == "async" && s.isWord(name+1) {
		name++
	}
	switch {
	case !s.isWord(name):
		return
	case s.text(name+1) == "(":
		item.body = s.after(name + 1)
		s.declare(scope{}, item, name, Function, true)
	case s.text(name+1) == ":" && s.isWord(name+2) && s.is(name+3, ", }"):
		s.export(s.text(name+2), s.text(name))
	case s.text(name+1) == ":":
		s.value(scope{}, item, name, name+2, Variable)
	}
	s.export(s.text(name), s.text(name))
}

// members reads the body of a class, an interface or an object type.
func (s *script) members(in scope, open int, onlyDocumented bool) {
	for i, to := open+1, s.at(open).closer; i < to && in.depth <= maxDepth; {
		head := min(s.afterAnnotations(i), to)
		name := head
		for s.isModifier(name) {
			name++
		}
		next := name + 1
		if s.is(next, "? !") {
			next++
		}
		isMethod := s.is(next, "( <") || s.text(name) == "{"
		st := s.bounds(i, head, to, "; ,", isMethod)
		switch {
		case onlyDocumented && s.commentBefore(i) == "":
		case isMethod:
			s.member(in, st, name, Function)
		default:
			s.member(in, st, name, Variable)
		}
		i = max(st.end, i+1)
	}
}

// isModifier tells `readonly name` from a member that is called readonly.
func (s *script) isModifier(i int) bool {
	if s.is(i, "* #") {
		return true
	}
	isBeforeName := !s.at(i+1).first && (s.at(i+1).kind != punctuation || s.is(i+1, "* # [ {"))
	return isBeforeName && s.is(i, "public private protected static readonly abstract override declare async get set accessor")
}

func (s *script) member(in scope, st statement, name int, kind Kind) {
	text := s.text(name)
	if s.at(name).kind == quoted {
		text = unquote(text)
	}
	if s.at(name).kind == punctuation || text == "" || name >= st.body {
		s.callSignature(in, st, name)
		return
	}
	end := s.find(name, st.body, "=")
	if body := s.functionBody(end+1, st.body); body > 0 && kind == Variable {
		kind, st.body = Function, body
	}
	d := s.declare(in, st, name, kind, s.find(st.head, name, "private #") == name)
	d.Name = text
	if s.is(name-1, "get set") {
		d.Kind = Field
	}
	s.typeLiterals(in.inside(*d), name, end, kind == Function)
}

// callSignature names the signature of an interface that can be called after the interface.
func (s *script) callSignature(in scope, st statement, open int) {
	if s.is(open, "( <") && open < st.body {
		d := s.declare(in, st, open, Function, true)
		dot := strings.LastIndexByte(in.owner, '.')
		d.Name = in.owner[dot+1:]
		d.Owner = in.owner[:max(dot, 0)]
		d.Kind = Function
	}
}

// typeLiterals reads the members of the object types in tokens [from, to).
// Of those among parameters, which are no API of their own, only the documented ones count.
func (s *script) typeLiterals(in scope, from, to int, onlyDocumented bool) {
	for i := from; i < to; i++ {
		switch {
		case s.isBlock(i) && s.is(i-1, ": = & | < ? ("):
			s.members(in, i, onlyDocumented || s.text(i-1) == "(" && s.text(s.after(i)) == ":")
			i = s.at(i).closer
		case s.isBlock(i):
			i = s.at(i).closer
		case s.text(i) == "(" && s.text(s.after(i)) == "=>":
			onlyDocumented = true
		}
	}
}
