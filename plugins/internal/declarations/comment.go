package declarations

import "strings"

// commentBefore returns the documentation of the declaration that starts at token i.
// If some of the comments there are marked as documentation, only those count.
func (f *file) commentBefore(i int) string {
	var all, marked []string
	next := f.at(i).line
	for c := f.at(i).comments - 1; c >= f.at(i-1).comments && c >= 0; c-- {
		comment := f.comments[c]
		isBlock := strings.HasPrefix(comment.text, "/**")
		// A blank line parts a comment from the code, except for a documentation block that does not head the file.
		isApart := comment.lastLine < next-1 && (!isBlock || c == 0 || len(marked) > 0)
		if isApart || comment.trailing && !isBlock || isInnerDoc(comment.text) {
			break
		}
		next = comment.line
		if isPragma(comment.text) {
			continue
		}
		all = append(all, comment.text)
		if isBlock || strings.HasPrefix(comment.text, "///") {
			marked = append(marked, comment.text)
		}
	}
	if len(marked) > 0 {
		all = marked
	}
	var text strings.Builder
	for c := len(all) - 1; c >= 0; c-- {
		text.WriteString(withoutMarks(all[c]) + "\n")
	}
	return dedent(text.String())
}

// commentAfter returns the comment that follows token i on its line.
func (f *file) commentAfter(i int) string {
	c := f.at(i).comments
	endsLine := c < f.at(i+1).comments && f.comments[c].trailing && f.at(i+1).line > f.at(i).line
	if endsLine && !isPragma(f.comments[c].text) {
		return dedent(withoutMarks(f.comments[c].text))
	}
	return ""
}

// isPragma reports whether a comment is for a linter or a type checker.
func isPragma(comment string) bool {
	text := strings.TrimLeft(comment, "/*# ")
	for _, prefix := range [...]string{"noqa", "type: ignore", "pragma:", "pylint:", "pyright:", "eslint-", "tslint:", "@ts-", "prettier-"} {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

// isInnerDoc reports whether a Rust comment documents the module around it.
func isInnerDoc(comment string) bool {
	return strings.HasPrefix(comment, "//!") || strings.HasPrefix(comment, "/*!")
}

func withoutMarks(comment string) string {
	body, isBlock := strings.CutPrefix(comment, "/*")
	if !isBlock {
		if comment[0] == '#' {
			return strings.TrimPrefix(comment[1:], ":")
		}
		return strings.TrimPrefix(strings.TrimLeft(comment, "/"), "!")
	}
	lines := strings.Split(strings.TrimRight(strings.TrimLeft(strings.TrimSuffix(body, "*/"), "*!"), "* \t\n"), "\n")
	for i, line := range lines[1:] {
		if rest, hasStar := strings.CutPrefix(strings.TrimLeft(line, " \t"), "*"); hasStar && !strings.HasPrefix(rest, "*") {
			lines[i+1] = rest
		}
	}
	return strings.Join(lines, "\n")
}

// dedent removes the indentation that the lines after the first have in common.
func dedent(text string) string {
	first, rest, _ := strings.Cut(text, "\n")
	common := len(rest)
	for line := range strings.Lines(rest) {
		if strings.TrimSpace(line) != "" {
			common = min(common, indentOf(line))
		}
	}
	var out strings.Builder
	out.WriteString(first)
	for line := range strings.Lines(rest) {
		out.WriteString("\n" + strings.TrimRight(line[min(common, indentOf(line)):], " \t\n"))
	}
	return strings.TrimSpace(out.String())
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// deprecationIn finds the paragraph in which Go, JSDoc or Sphinx would say that a declaration is deprecated.
// An indented one is about a parameter, and does not count.
func deprecationIn(comment string) (note string, found bool) {
	comment = strings.ReplaceAll(comment, "..  deprecated::", ".. deprecated::") // Some authors align a directive with its indented text.
	for _, marker := range [...]string{"Deprecated:", "DEPRECATED:", "@deprecated", ".. deprecated::"} {
		at := strings.Index("\n"+comment, "\n"+marker)
		if at < 0 && marker == "@deprecated" { // A comment of one line has it after the text.
			if at = strings.Index(comment, " "+marker); at >= 0 {
				at++
			}
		}
		if at < 0 {
			continue
		}
		var lines []string
		isDirective := marker[0] == '.'
		for line := range strings.Lines(comment[at+len(marker):]) {
			isBlank := strings.TrimSpace(line) == ""
			ends := isBlank || line[0] == '@'
			if isDirective { // Its text is whatever is indented below it.
				ends = !isBlank && indentOf(line) == 0
			}
			if ends && len(lines) > 0 {
				break
			}
			lines = append(lines, line)
		}
		return oneLine(strings.Join(lines, " ")), true
	}
	return "", false
}

// annotate marks d as deprecated if one of the annotations in tokens [from, to) says so.
// The note is the longest text that the annotation has.
func (f *file) annotate(d *Declaration, from, to int) {
	for i := from; i < to; i++ {
		if name := strings.ToLower(f.text(i)); name != "deprecated" && name != "obsolete" {
			continue
		}
		d.Deprecated = true
		end := f.after(i + 1)
		if f.text(i+1) == "," { // Swift has the message beside the word.
			end = to
		}
		for j := i + 1; j < min(end, to); j++ {
			if note := oneLine(unquote(f.text(j))); f.at(j).kind == quoted && len(note) > len(d.Deprecation) {
				d.Deprecation = note
			}
		}
		return
	}
}

// unquote returns a string's text as it is written, without its prefix and quotes.
func unquote(literal string) string {
	literal = strings.TrimRight(strings.TrimLeft(literal, "rRbBuUfF#@"), "#")
	for _, quote := range [...]string{`"""`, `'''`, `"`, `'`, "`"} {
		if inner, ok := strings.CutPrefix(literal, quote); ok {
			return strings.TrimSuffix(inner, quote)
		}
	}
	return literal
}
