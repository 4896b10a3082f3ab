package shell

import (
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// printingLines returns the output that consists of some texts, each of which may have several lines.
func printingLines(texts ...string) output {
	return func() []string {
		return strings.FieldsFunc(strings.Join(texts, "\n"), func(r rune) bool { return r == '\n' || r == 0 })
	}
}

// linesPerStep is how many lines of a list count as much as following one statement. A loop that doubles a list would fill the memory.
const linesPerStep = 100

// joined returns what several programs print, one after the other.
func (w *walker) joined(outputs []output) output {
	return sync.OnceValue(func() (lines []string) {
		for _, o := range outputs {
			more := o.lines()
			if *w.steps -= len(more) / linesPerStep; *w.steps < 0 {
				return []string{unknown}
			}
			lines = append(lines, more...)
		}
		return lines
	})
}

// atBlanks returns the words into which xargs cuts the lines. Those that it would also unquote are unknown.
func (o output) atBlanks() output {
	return func() (words []string) {
		for _, line := range o.lines() {
			if strings.ContainsAny(line, `"'\`) {
				line = unknown
			}
			words = append(words, strings.Fields(line)...)
		}
		return words
	}
}

// inputOr returns what a program reads from some files, or from its input if it is given none.
func (w *walker) inputOr(files []string) output {
	if len(files) == 0 {
		return w.input
	}
	var outputs []output
	for _, file := range files {
		outputs = append(outputs, w.listIn(file))
	}
	return w.joined(outputs)
}

// listIn returns the lines of a file, such as a list of paths that this command or an earlier one has saved.
func (w *walker) listIn(file string) output {
	path := w.absolute(file)
	if saved, known := w.command.lists[path]; known {
		return w.joined(saved)
	}
	place := w.place(file)
	isTarget := func(target Target) bool { return target.Path == place }
	mayHaveChanged := !w.command.Understood || slices.ContainsFunc(w.command.Targets, isTarget)
	return func() []string {
		lines := printingLines(w.readScript(path))()
		if len(lines) == 0 || mayHaveChanged {
			return append(lines, unknown)
		}
		return lines
	}
}

// saveList notes what a file holds once an output has been written to it, or added to it.
func (w *walker) saveList(file string, printed output, adds bool) {
	path := w.absolute(file)
	earlier, again := w.command.lists[path]
	switch {
	case adds && !again:
		earlier = []output{w.listIn(file)}
	case !adds && isKnown(path): // Two names with an unknown part may look alike, and be different files.
		earlier = nil
	}
	w.command.lists[path] = append(earlier, printed)
}

// savedOutput returns the redirection that sends what a statement prints to a file, or nil.
func savedOutput(statement *syntax.Stmt) *syntax.Redirect {
	for _, redirect := range slices.Backward(statement.Redirs) {
		saves := slices.Contains([]syntax.RedirOperator{syntax.RdrOut, syntax.RdrClob, syntax.RdrAll, syntax.AppOut, syntax.AppAll}, redirect.Op)
		if saves && (redirect.N == nil || redirect.N.Value == "1") {
			return redirect
		}
	}
	return nil
}
