package shell

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"plugdeck/sdk/project"
)

const (
	// maxScript is the longest text that is parsed.
	maxScript = 1 << 20
	// maxSteps is how many statements are followed, counting each round of a loop.
	maxSteps = 20_000
	// maxDepth is how deep shells, scripts and functions are followed into each other.
	maxDepth = 8
	// unknown stands for an argument whose value the text does not decide. No real argument holds a NUL.
	unknown = "\x00"
)

// variables are the shell variables whose values are known.
type variables map[string]string

func (v variables) Get(name string) expand.Variable {
	value, known := v[name]
	if !known {
		return expand.Variable{}
	}
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

func (v variables) Each(visit func(string, expand.Variable) bool) {
	for name := range v {
		if !visit(name, v.Get(name)) {
			return
		}
	}
}

// walker follows one shell through its statements. It takes every branch of a condition.
type walker struct {
	ctx     context.Context
	command *Command
	// onDisk says that the command has not run yet, so the disk shows what it will find.
	onDisk bool
	// strongest is the most that an effect counts for. It is lower inside a script, which may never reach a line.
	strongest Effect
	// dir is empty after a cd to a place that is not known.
	dir       string
	variables variables
	// checked says that the shell looks at the status of the current statement before it goes on.
	checked bool
	depth   int
	steps   *int
	// feeds says that another program takes the current statement's output, through a pipe or as arguments.
	feeds bool
	// input is the find command whose output the current statement reads, if there is one.
	input []string
	// output is the current statement's own, if it is a find command.
	output []string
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
	w.command.ReadOnly, w.command.Understood = false, false
}

func (w *walker) script(text string) {
	if len(text) > maxScript || w.depth > maxDepth {
		w.giveUp()
		return
	}
	// Like the shell, this gets through the statements that come before a syntax error.
	for statement, err := range syntax.NewParser().StmtsSeq(strings.NewReader(text)) {
		if err != nil {
			w.giveUp()
			return
		}
		w.statement(statement)
	}
}

func (w *walker) statements(list []*syntax.Stmt) {
	for _, statement := range list {
		w.statement(statement)
	}
}

func (w *walker) statement(statement *syntax.Stmt) {
	if *w.steps--; *w.steps < 0 {
		w.giveUp()
		return
	}
	if statement.Background {
		w = w.subshell()
	}
	for _, redirect := range statement.Redirs {
		w.redirect(redirect)
	}
	switch command := statement.Cmd.(type) {
	case nil:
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
		w.subshell().statement(command.Body)
	default:
		w.substitutions(command)
	}
}

// substitutions follows the statements that are nested anywhere in a node.
func (w *walker) substitutions(node syntax.Node) {
	syntax.Walk(node, func(inner syntax.Node) bool {
		switch inner := inner.(type) {
		case *syntax.CmdSubst:
			w.feeder().statements(inner.Stmts)
		case *syntax.ProcSubst:
			w.feeder().statements(inner.Stmts)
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
		left.output = nil
		left.statement(command.X)
		right.input = left.output
		right.statement(command.Y)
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
	for _, value := range w.expand(over.Items) {
		w.set(over.Name.Value, value)
		w.statements(clause.Do)
	}
}

func (w *walker) set(name, value string) {
	if value == unknown {
		delete(w.variables, name)
	} else {
		w.variables[name] = value
	}
}

func (w *walker) assign(assignments []*syntax.Assign) {
	for _, assignment := range assignments {
		if assignment.Name == nil || assignment.Naked {
			continue
		}
		value, err := expand.Literal(w.expansion(), assignment.Value)
		if err != nil || assignment.Append || assignment.Array != nil {
			value = unknown
		}
		w.set(assignment.Name.Value, value)
	}
}

func (w *walker) redirect(redirect *syntax.Redirect) {
	w.substitutions(redirect)
	effect := Destroyed
	switch redirect.Op {
	case syntax.AppOut, syntax.AppAll, syntax.RdrInOut:
		effect = Touched
	case syntax.RdrOut, syntax.RdrAll, syntax.RdrClob:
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
		return
	}
	w.run(w.expand(call.Args))
}

func (w *walker) expansion() *expand.Config {
	config := &expand.Config{Env: w.variables, NoUnset: true, CmdSubst: w.substitute}
	config.ProcSubst = func(*syntax.ProcSubst) (string, error) { return "", errNotKnown }
	if w.onDisk && w.dir != "" {
		config.ReadDir2 = os.ReadDir
	}
	return config
}

// expand returns the arguments that some words turn into.
func (w *walker) expand(words []*syntax.Word) []string {
	var arguments []string
	for _, word := range words {
		fields, err := expand.Fields(w.expansion(), word)
		if err != nil {
			fields = []string{unknown}
		}
		arguments = append(arguments, fields...)
	}
	return arguments
}

var errNotKnown = errors.New("the output of this command is not known")

// substitute gives the output of the few commands that only say where things are.
func (w *walker) substitute(output io.Writer, substitution *syntax.CmdSubst) error {
	if len(substitution.Stmts) != 1 || w.dir == "" {
		return errNotKnown
	}
	call, ok := substitution.Stmts[0].Cmd.(*syntax.CallExpr)
	if !ok {
		return errNotKnown
	}
	var lines []string
	switch arguments := w.expand(call.Args); {
	case slices.Equal(arguments, []string{"pwd"}):
		lines = []string{w.dir}
	case slices.Equal(arguments, []string{"git", "rev-parse", "--show-toplevel"}):
		lines = []string{project.Root(w.dir)}
	case len(arguments) > 0 && arguments[0] == "find":
		if lines, ok = w.found(parseFind(arguments[1:])); !ok {
			return errNotKnown
		}
	default:
		return errNotKnown
	}
	_, err := io.WriteString(output, strings.Join(lines, "\n"))
	return err
}

// enter makes dir the working folder.
func (w *walker) enter(dir string) {
	w.set("OLDPWD", orUnknown(w.dir))
	w.dir = dir
	w.set("PWD", orUnknown(dir))
}

func orUnknown(path string) string {
	if path == "" {
		return unknown
	}
	return path
}

// absolute returns the path that an argument stands for, or "" if that is not known.
func (w *walker) absolute(argument string) string {
	switch {
	case argument == "" || strings.Contains(argument, unknown):
		return ""
	case filepath.IsAbs(argument):
		return filepath.Clean(argument)
	case w.dir == "":
		return ""
	default:
		return filepath.Join(w.dir, argument)
	}
}

// place is [walker.absolute] with the links resolved that the system would follow to remove or rename it.
func (w *walker) place(argument string) string {
	path := w.absolute(argument)
	switch {
	case path == "":
		return ""
	case strings.HasSuffix(argument, "/") || filepath.Base(argument) == ".":
		return project.Resolve(path)
	default:
		return filepath.Join(project.Resolve(filepath.Dir(path)), filepath.Base(path))
	}
}

// replace notes that the names themselves are removed, renamed or made.
func (w *walker) replace(effect Effect, arguments ...string) {
	for _, argument := range arguments {
		w.command.removesUnknown = w.command.removesUnknown || effect == Destroyed && strings.Contains(argument, unknown)
		w.target(effect, w.place(argument))
	}
}

// write notes that files are written, through any link that leads to them.
func (w *walker) write(effect Effect, arguments ...string) {
	for _, argument := range arguments {
		path := w.absolute(argument)
		if isDevice(path) {
			continue
		}
		if path != "" {
			path = project.Resolve(path)
		}
		w.target(effect, path)
	}
}

func isDevice(path string) bool {
	return project.Contains("/dev", path) && !project.Contains("/dev/shm", path) || project.Contains("/proc", path)
}

func (w *walker) target(effect Effect, path string) {
	if path == "" {
		w.giveUp()
		return
	}
	w.command.ReadOnly = false
	w.command.Targets = append(w.command.Targets, Target{Path: path, Effect: min(effect, w.strongest)})
	w.mention(path)
}

func (w *walker) mention(path string) {
	if path != "" && !w.onDisk && !project.Contains(path, w.dir) {
		w.command.words[path] = true
	}
}
