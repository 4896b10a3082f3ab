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
	b := builder{walker: &inner, makefile: newMakefile(inner.readMakefiles), built: map[string]bool{}, chained: map[*rule]bool{}}
	b.always = given.has("-B", "--always-make")
	goals := b.setVariables(given.operands)
	b.given["MAKECMDGOALS"] = strings.Join(goals, " ")
	b.readFiles(inner.makefiles(given))
	if len(goals) == 0 {
		goals = b.defaultGoals()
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

// readMakefiles returns the text of the files that a name or a pattern stands for.
func (w *walker) readMakefiles(pattern string) string {
	var texts []string
	names := w.glob(pattern)
	for _, name := range names[:min(len(names), maxIncludes)] {
		texts = append(texts, w.readScript(name))
	}
	return strings.Join(texts, "\n")
}

// builder follows one call of make through its targets.
type builder struct {
	*makefile
	walker *walker
	built  map[string]bool
	// chained are the pattern rules that led to the current target. Like make, this uses none of them twice in a chain.
	chained map[*rule]bool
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
	if b.built[target] || len(b.built) >= maxSteps {
		return
	}
	b.built[target] = true
	r, pattern, stem := b.ruleFor(target)
	b.chained[pattern] = true
	for _, prerequisite := range r.prerequisites {
		b.build(prerequisite)
	}
	delete(b.chained, pattern)
	commands := r.commands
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

// defaultGoals returns what make builds when it is given no target.
func (b *builder) defaultGoals() []string {
	if b.variables[".DEFAULT_GOAL"] == nil {
		return []string{b.first}
	}
	return strings.Fields(strings.Join(b.variants("$(.DEFAULT_GOAL)"), " "))
}

// ruleFor returns the rule of a target. One without a recipe gets that of the pattern rule that
// fits it best, which is then returned too, with what its % stands for.
func (b *builder) ruleFor(target string) (_ rule, best *rule, stem string) {
	own := *cmp.Or(b.rules[target], &rule{})
	for _, pattern := range b.patterns {
		middle, fits := stemOf(pattern, target)
		if fits && len(b.rules[pattern].commands) > 0 && !b.chained[b.rules[pattern]] && (best == nil || len(middle) < len(stem)) {
			best, stem = b.rules[pattern], middle
		}
	}
	if len(own.commands) > 0 || best == nil {
		return own, nil, unknown
	}
	var prerequisites []string
	for _, prerequisite := range best.prerequisites {
		prerequisites = append(prerequisites, strings.Replace(prerequisite, "%", stem, 1))
	}
	return rule{prerequisites: append(prerequisites, own.prerequisites...), commands: best.commands}, best, stem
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
