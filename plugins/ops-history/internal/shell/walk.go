package shell

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"plugdeck/plugins/ops-history/internal/disposable"
)

const (
	// maxScript is the longest text that is parsed.
	maxScript = 1 << 20
	// maxSteps is how many statements are followed, counting each round of a loop.
	maxSteps = 20_000
	// maxDepth is how deep shells, scripts and functions are followed into each other.
	maxDepth = 8
	// maxRounds is the most paths for which a command is followed once each.
	maxRounds = 1000
)

// walker follows one shell through its statements. It takes every branch of a condition.
type walker struct {
	ctx     context.Context
	command *Command
	// onDisk says that the command has not run yet, so the disk shows what it will find.
	onDisk bool
	// judge is set with onDisk.
	judge *disposable.Judge
	// stored says that the statements are those of a script or a recipe in a file.
	stored bool
	// guesses says that a removed path with an unknown part stands for all that fits. It does
	// not in a shell script, where most variables hold the names of the script's own temporary files.
	guesses bool
	// strongest is the most that an effect counts for. It is lower in such a script's branches, which may never be taken.
	strongest Effect
	// start is the folder in which the command starts.
	start string
	// dir is absolute. It has an [unknown] part after a cd to a place that is not known.
	dir       string
	variables variables
	// functions are those that have been declared anywhere in the command, by name.
	functions map[string]*syntax.Stmt
	// checked says that the shell looks at the status of the current statement before it goes on.
	checked bool
	// routine says that the current statement is part of a test, a build or the like, and repeats that it is in a loop.
	routine, repeats bool
	// checking says that it is such a program, with its redirections and the rest of its pipeline.
	checking bool
	// dotGlob says that patterns match hidden names too.
	dotGlob bool
	depth   int
	steps   *int
	// feeds says that another program takes the current statement's output, through a pipe or as arguments.
	feeds bool
	// input is what the current statement reads from a pipe, and output is what it prints.
	input, output output
	// document is the text of the current statement's here-document.
	document string
	// key is the variable of a loop that goes through all the keys of an array.
	key string
	// prefix has the variables that are set for the current program alone.
	prefix []*syntax.Assign
	// gitDir and workTree are set while the options of a git command name them.
	gitDir, workTree string
}

// subshell returns a walker whose cd and variables end with it.
func (w *walker) subshell() *walker {
	inner := *w
	inner.variables = maps.Clone(w.variables)
	inner.depth++
	return &inner
}

// feeder returns a subshell whose output another program takes.
func (w *walker) feeder() *walker {
	inner := w.subshell()
	inner.feeds = true
	return inner
}

// giveUp notes that something runs whose effects are not known.
func (w *walker) giveUp() {
	w.writesUnnamed()
	w.command.Opaque = w.command.Opaque || !w.routine
}

// writesUnnamed notes that files may change which are not among the targets.
func (w *walker) writesUnnamed() {
	w.command.ReadOnly, w.command.Understood = false, false
}

func (w *walker) script(text string) {
	if len(text) > maxScript || w.depth > maxDepth {
		w.giveUp()
		return
	}
	// Like the shell, this gets through the statements that come before a syntax error.
	for statement, err := range syntax.NewParser().StmtsSeq(strings.NewReader(text)) {
		// The parser ends by itself after an error, and panics if the loop is left first.
		if err != nil {
			w.giveUp()
		} else {
			w.statement(statement)
		}
	}
}

func (w *walker) statements(list []*syntax.Stmt) {
	for _, statement := range list {
		w.statement(statement)
	}
}

func (w *walker) statement(statement *syntax.Stmt) {
	*w.steps--
	if *w.steps < 0 {
		w.giveUp()
		return
	}
	if statement.Background {
		w = w.subshell()
	}
	if outer := w.strongest; w.stored && isBranch(statement) {
		w.strongest = Displaced
		defer func() { w.strongest = outer }()
	}
	if outer := w.repeats; isLoop(statement) {
		w.repeats = true
		defer func() { w.repeats = outer }()
	}
	if !w.checking && startsWithCheck(statement) {
		w.checking = true
		defer func() { w.checking = false }()
	}
	input, feeds, saved := w.input, w.feeds, savedOutput(statement)
	w.document, w.feeds = "", feeds || saved != nil
	for _, redirect := range statement.Redirs {
		w.redirect(redirect)
	}
	w.follow(statement)
	if w.input, w.feeds = input, feeds; saved != nil {
		for _, file := range w.expand([]*syntax.Word{saved.Word}) {
			w.saveList(file, w.output, saved.Op == syntax.AppOut || saved.Op == syntax.AppAll)
		}
	}
}

// follow goes through a statement whose redirections are in place.
func (w *walker) follow(statement *syntax.Stmt) {
	switch command := statement.Cmd.(type) {
	case nil:
		w.output = w.input // As in $(<list).
	case *syntax.CallExpr:
		w.call(command)
	case *syntax.BinaryCmd:
		w.binary(command)
	case *syntax.Subshell:
		w.subshell().statements(command.Stmts)
	case *syntax.Block:
		w.statements(command.Stmts)
	case *syntax.ForClause:
		w.loop(command)
	case *syntax.DeclClause:
		w.substitutions(command)
		w.assign(command.Args)
	case *syntax.FuncDecl:
		if command.Name != nil {
			w.functions[command.Name.Value] = command.Body
		}
	case *syntax.WhileClause:
		w.while(command)
	default:
		w.substitutions(command)
	}
	if !isPipeline(statement) {
		w.output = nil
	}
}

func isBranch(statement *syntax.Stmt) bool {
	switch statement.Cmd.(type) {
	case *syntax.IfClause, *syntax.CaseClause:
		return true
	default:
		return false
	}
}

func isLoop(statement *syntax.Stmt) bool {
	switch statement.Cmd.(type) {
	case *syntax.ForClause, *syntax.WhileClause:
		return true
	default:
		return false
	}
}

// isPipeline reports whether all that a statement prints comes from one program.
func isPipeline(statement *syntax.Stmt) bool {
	switch command := statement.Cmd.(type) {
	case nil, *syntax.CallExpr:
		return true
	case *syntax.BinaryCmd:
		return command.Op == syntax.Pipe || command.Op == syntax.PipeAll || command.Op == syntax.AndStmt && isChangeOfFolder(command.X)
	default:
		return false
	}
}

func isChangeOfFolder(statement *syntax.Stmt) bool {
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	return isCall && len(call.Args) > 0 && call.Args[0].Lit() == "cd"
}

// substitutions follows the statements that are nested anywhere in a node.
func (w *walker) substitutions(node syntax.Node) {
	syntax.Walk(node, func(inner syntax.Node) bool {
		switch inner := inner.(type) {
		case *syntax.CmdSubst:
			w.substitution(inner, inner.Stmts)
		case *syntax.ProcSubst:
			w.substitution(inner, inner.Stmts)
		case *syntax.Stmt:
			w.statement(inner)
		default:
			return true
		}
		return false
	})
}

func (w *walker) binary(command *syntax.BinaryCmd) {
	if command.Op == syntax.Pipe || command.Op == syntax.PipeAll {
		left, right := w.feeder(), w.subshell()
		left.statement(command.X)
		right.input = left.output
		right.statement(command.Y)
		w.output = right.output
		return
	}
	outer := w.checked
	w.checked = true
	w.statement(command.X)
	w.checked = outer
	w.statement(command.Y)
}

func (w *walker) loop(clause *syntax.ForClause) {
	w.substitutions(clause.Loop)
	over, ok := clause.Loop.(*syntax.WordIter)
	if !ok || len(over.Items) == 0 {
		w.statements(clause.Do)
		return
	}
	if outer := w.key; keysIn(over.Items[0]) != "" {
		w.key = over.Name.Value
		defer func() { w.key = outer }()
	}
	for _, value := range w.expand(over.Items) {
		w.variables[over.Name.Value] = value
		w.statements(clause.Do)
	}
}

// while follows a loop once, or for each line if it is a `while read NAME` whose input is known.
func (w *walker) while(clause *syntax.WhileClause) {
	w.statements(clause.Cond)
	name := ""
	if len(clause.Cond) == 1 && w.input != nil {
		if call, ok := clause.Cond[0].Cmd.(*syntax.CallExpr); ok && len(call.Args) > 1 && call.Args[0].Lit() == "read" {
			if names := split(w.expand(call.Args[1:]), readOptions).operands; len(names) == 1 {
				name = names[0]
			}
		}
	}
	if name == "" {
		w.statements(clause.Do)
		return
	}
	for _, line := range few(w.input.lines()) {
		w.variables[name] = line
		w.statements(clause.Do)
	}
}

func (w *walker) redirect(redirect *syntax.Redirect) {
	w.substitutions(redirect)
	effect := Destroyed
	switch redirect.Op {
	case syntax.AppOut, syntax.AppAll, syntax.RdrInOut:
		effect = Touched
	case syntax.RdrOut, syntax.RdrAll, syntax.RdrClob:
	case syntax.Hdoc, syntax.DashHdoc:
		if w.onDisk && redirect.Hdoc != nil {
			w.document, _ = expand.Document(w.expansion(unsetAsUnknown{w.variables}), redirect.Hdoc) // What fails gives no sign.
		}
		w.input = printingLines(cmp.Or(w.document, unknown))
		return
	case syntax.WordHdoc:
		w.input = printingLines(w.assigned(&syntax.Assign{Value: redirect.Word}))
		return
	case syntax.RdrIn:
		w.input = w.inputOr(w.expand([]*syntax.Word{redirect.Word}))
		return
	case syntax.DplOut:
		if strings.Trim(redirect.Word.Lit(), "0123456789-") == "" {
			return
		}
	default:
		return
	}
	w.write(effect, w.expand([]*syntax.Word{redirect.Word})...)
}

func (w *walker) call(call *syntax.CallExpr) {
	w.substitutions(call)
	if len(call.Args) == 0 {
		w.assign(call.Assigns)
		w.output = nil
		return
	}
	w.prefix = call.Assigns
	w.run(w.expand(call.Args))
}

func (w *walker) expansion(env expand.Environ) *expand.Config {
	// Where a shell does not know **, it matches less. A pattern such as !(a) fails here, and so is unknown.
	config := &expand.Config{Env: env, NoUnset: true, GlobStar: true, DotGlob: w.dotGlob}
	config.CmdSubst = func(text io.Writer, substitution *syntax.CmdSubst) error {
		_, err := io.WriteString(text, strings.Join(w.command.outputs[substitution].lines(), "\n"))
		return err
	}
	config.ProcSubst = func(process *syntax.ProcSubst) (string, error) {
		path := fmt.Sprint("/dev/fd/", process.Pos().Offset())
		w.saveList(path, w.command.outputs[process], false)
		return path, nil
	}
	if w.seesDisk() {
		config.ReadDir2 = w.readDir
	}
	return config
}

// seesDisk reports whether the disk can be asked what a relative path or a pattern stands for.
func (w *walker) seesDisk() bool {
	return w.onDisk && isKnown(w.dir)
}

// expand returns the arguments that some words turn into.
func (w *walker) expand(words []*syntax.Word) []string {
	var arguments []string
	for _, word := range words {
		restore := w.widenPicks(word)
		// The first try lets ${DIR:-build} have its default.
		fields, err := expand.Fields(w.expansion(w.variables), word)
		if err != nil || w.hasUnknownArray(word) {
			fields, err = expand.Fields(w.expansion(unsetAsUnknown{w.variables}), word)
		}
		if err != nil || w.hasUnknownKeys(word) {
			fields = []string{unknown}
		}
		restore()
		arguments = append(arguments, fields...)
	}
	return arguments
}

// glob returns the names that a pattern matches, or else the pattern.
func (w *walker) glob(pattern string) []string {
	return w.expand([]*syntax.Word{{Parts: []syntax.WordPart{&syntax.Lit{Value: pattern}}}})
}

// enter makes dir the working folder.
func (w *walker) enter(dir string) {
	w.variables["OLDPWD"], w.variables["PWD"], w.dir = cmp.Or(w.dir, unknown), dir, dir
}
