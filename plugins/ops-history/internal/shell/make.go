package shell

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// make follows the recipes that a call of make runs, and reports whether it only says what it would do.
func (w *walker) make(list []string) (isDryRun bool) {
	given := split(list, "-C --directory -f --file --makefile -I -o -W")
	if given.has("-n", "--dry-run", "--just-print", "--recon", "-q", "--question") {
		return true
	}
	if !w.onDisk || w.ctx.Err() != nil {
		return false
	}
	inner := *w
	inner.variables = maps.Clone(w.variables)
	inner.assign(w.prefix)
	for _, dir := range given.values("-C", "--directory") {
		inner.enter(inner.absolute(cmp.Or(dir, ".")))
	}
	b := builder{walker: &inner, makefile: newMakefile(inner.readScript), built: map[string]bool{}}
	b.always = given.has("-B", "--always-make")
	goals := b.setVariables(given.operands)
	b.readFiles(inner.makefiles(given))
	if len(goals) == 0 {
		goals = []string{b.first}
	}
	for _, goal := range goals {
		b.build(goal)
	}
	return false
}

// makefiles returns the names of the files that make starts from.
func (w *walker) makefiles(given arguments) []string {
	if named := given.values("-f", "--file", "--makefile"); len(named) > 0 {
		return named
	}
	found := w.existing([]string{"GNUmakefile", "makefile", "Makefile"})
	return found[:min(len(found), 1)]
}

// builder follows one call of make through its targets.
type builder struct {
	*makefile
	walker *walker
	built  map[string]bool
	// always says that no target counts as up to date.
	always bool
}

// setVariables gives the Makefile the variables that it does not set itself, and returns the operands that are targets.
func (b *builder) setVariables(operands []string) (goals []string) {
	b.environment = maps.Clone(b.walker.variables)
	if os.Getenv("TMPDIR") == "" {
		delete(b.environment, "TMPDIR") // The walker's own value must not stand in for a Makefile's default.
	}
	b.given["CURDIR"] = b.walker.dir
	b.given["MAKE"] = "make"
	for _, operand := range operands {
		if name, value, sets := strings.Cut(operand, "="); sets {
			b.given[name] = value
			quoted, _ := syntax.Quote(operand, syntax.LangBash) // What cannot be quoted is not passed on.
			b.given["MAKE"] += " " + quoted
		} else if strings.Trim(operand, "0123456789"+unknown) != "" { // A number is the value of -j.
			goals = append(goals, operand)
		}
	}
	return goals
}

func (b *builder) build(target string) {
	if b.built[target] {
		return
	}
	b.built[target] = true
	r := cmp.Or(b.rules[target], &rule{})
	for _, prerequisite := range r.prerequisites {
		b.build(prerequisite)
	}
	commands, stem := r.commands, unknown
	if len(commands) == 0 {
		commands, stem = b.byPattern(target)
	}
	if len(commands) == 0 {
		return
	}
	strongest := b.walker.strongest
	if b.mayBeUpToDate(target) {
		strongest = Displaced
	}
	b.given["@"] = target
	b.given["*"] = stem
	b.given["^"] = cmp.Or(strings.Join(r.prerequisites, " "), unknown)
	b.given["<"], _, _ = strings.Cut(b.given["^"], " ")
	if b.rules[".ONESHELL"] != nil {
		commands = []string{strings.Join(commands, "")}
	}
	for _, command := range commands {
		for _, text := range b.variants(command) {
			b.walker.recipe(text, strongest)
		}
	}
}

// byPattern returns the recipe of a pattern rule that fits a target, and what its % stands for.
func (b *builder) byPattern(target string) (commands []string, stem string) {
	for _, pattern := range b.patterns {
		start, end, _ := strings.Cut(pattern, "%")
		rest, starts := strings.CutPrefix(target, start)
		middle, ends := strings.CutSuffix(rest, end)
		if starts && ends && len(b.rules[pattern].commands) > 0 && (stem == "" || len(middle) < len(stem)) {
			commands, stem = b.rules[pattern].commands, middle
		}
	}
	return commands, stem
}

// mayBeUpToDate reports whether a target is a file that is there, so that make may leave its recipe out.
func (b *builder) mayBeUpToDate(target string) bool {
	phony := cmp.Or(b.rules[".PHONY"], &rule{}).prerequisites
	return !b.always && !slices.Contains(phony, target) && len(b.walker.existing([]string{target})) > 0
}

// recipe follows lines that make gives to a shell. Their unknown parts count as they do on a command line.
func (w *walker) recipe(text string, strongest Effect) {
	var script strings.Builder
	for line := range strings.Lines(text) {
		script.WriteString(strings.TrimLeft(line, "@-+ \t"))
	}
	inner := w.subshell()
	inner.stored = true
	inner.guesses = true
	inner.strongest = strongest
	inner.script(script.String())
}
