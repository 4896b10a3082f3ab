package declarations

import "strings"

// at returns token i. Before the first and after the last it returns an empty one.
func (f *file) at(i int) token {
	switch {
	case i < 0:
		return token{}
	case i >= len(f.tokens):
		return token{start: len(f.source), end: len(f.source), first: true, comments: len(f.comments), line: 1 << 30}
	}
	return f.tokens[i]
}

func (f *file) text(i int) string {
	if i < 0 || i >= len(f.tokens) {
		return ""
	}
	return f.source[f.tokens[i].start:f.tokens[i].end]
}

// is reports whether token i is one of a list that is separated by spaces.
func (f *file) is(i int, list string) bool { return oneOf(f.text(i), list) }

func (f *file) isWord(i int) bool { return f.at(i).kind == word }

// isBlock reports whether token i is a brace that is closed.
func (f *file) isBlock(i int) bool { return f.at(i).closer > 0 && f.text(i) == "{" }

// after returns the index that follows token i, or follows the whole bracket that it opens.
func (f *file) after(i int) int { return max(i, f.at(i).closer) + 1 }

// angle returns how token i changes the depth in angle brackets. A comparison has a space before its <.
func (f *file) angle(i, depth int) int {
	switch f.text(i) {
	case "<":
		isComparison := f.at(i-1).end < f.at(i).start && f.at(i).end < f.at(i+1).start && !f.at(i+1).first
		if !isComparison && !f.is(i+1, "< =") && f.text(i-1) != "<" {
			return depth + 1
		}
	case ">":
		return max(depth-1, 0)
	}
	return depth
}

// find returns the first token in [from, to) that is in the list and outside all brackets, or else to.
func (f *file) find(from, to int, list string) int {
	for i, depth := from, 0; i < to; i = f.after(i) {
		if depth == 0 && f.is(i, list) {
			return i
		}
		depth = f.angle(i, depth)
	}
	return to
}

// afterGenerics returns the index that follows the type parameters at i, if there are any.
func (f *file) afterGenerics(i, to int) int {
	if f.text(i) != "<" {
		return i
	}
	return min(f.find(i+1, to, ">")+1, to)
}

// continues reports whether the line that starts at token i goes on with the statement of the line before.
func (f *file) continues(i int) bool {
	isClause := f.is(i, "extends implements where") && !f.is(i+1, "? : (") // A member may have such a name.
	return isClause || f.is(i-1, ", = => -> | & ? : . < + - extends implements keyof typeof const") || f.is(i, ". , ? : | & = => -> > + {")
}

// maxBlock is the longest pair of braces, in bytes, that a signature shows.
const maxBlock = 160

// signature returns tokens [from, to) on one line, without comments, long blocks and the final separator.
func (f *file) signature(from, to int) string {
	if f.is(to-1, "; ,") {
		to--
	}
	var text strings.Builder
	for i := from; i < to && text.Len() <= maxSignature; i++ {
		if i > from && f.at(i-1).end < f.at(i).start {
			text.WriteByte(' ')
		}
		if closer := f.at(i).closer; f.isBlock(i) && f.at(closer).start-f.at(i).start > maxBlock {
			text.WriteString("{…}")
			i = closer
		} else {
			text.WriteString(f.text(i))
		}
	}
	return oneLine(text.String())
}

// statement is the bounds of a declaration, as indexes of tokens.
type statement struct {
	// start is its first token, and head the first after its annotations.
	start, head int
	// body is where its signature ends, and end where the next statement starts.
	body, end int
}

// declare records the declaration that token name names.
func (f *file) declare(in scope, s statement, name int, kind Kind, public bool) *Declaration {
	d := Declaration{
		Name: f.text(name), Kind: kind, Line: f.at(name).line, Public: public,
		Signature: f.signature(s.head, s.body), Comment: f.commentBefore(s.start),
	}
	// The comment may also stand among the annotations.
	for i := s.start + 1; d.Comment == "" && i <= s.head; i = f.after(i) {
		d.Comment = f.commentBefore(i)
	}
	if d.Comment == "" {
		d.Comment = f.commentAfter(s.end - 1)
	}
	f.annotate(&d, s.start, s.head)
	f.found = append(f.found, in.adopt(d))
	return &f.found[len(f.found)-1]
}

// afterAnnotations passes over @name(…), #[…] and, in C# and C++, […].
func (f *file) afterAnnotations(i int) int {
	for {
		switch {
		case f.text(i) == "@" && f.isWord(i+1) && f.text(i+1) != "interface":
			for i += 2; f.is(i, ". :") && f.isWord(i+1); {
				i += 2
			}
			if f.text(i) == "(" && !f.at(i).first {
				i = f.after(i)
			}
		case f.text(i) == "#" && f.text(i+1) == "[":
			i = f.after(i + 1)
		case f.text(i) == "[" && f.typeFirst:
			i = f.after(i)
		default:
			return i
		}
	}
}

// items calls visit for each item of the list in the brackets that open at a token.
func (f *file) items(open int, visit func(statement)) {
	for i, to := open+1, f.at(open).closer; i < to; {
		head := min(f.afterAnnotations(i), to)
		end := min(f.find(head, to, ", ;")+1, to)
		visit(statement{start: i, head: head, body: end, end: end})
		if f.text(end-1) == ";" {
			return
		}
		i = end
	}
}
