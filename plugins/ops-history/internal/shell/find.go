package shell

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"plugdeck/plugins/ops-history/internal/disposable"
)

// queryTime is how long find or git may take to say what a command would remove.
var queryTime = 700 * time.Millisecond

// The parts of find's expression that only look at files, by how many values they take.
var (
	findWords = strings.Fields(`( ) ! -a -and -o -or -not -prune -depth -empty -true -false -xdev -mount -readable -writable -executable`)
	findTests = strings.Fields(`-name -iname -path -ipath -wholename -regex -iregex -regextype -type -size -perm -user -group -links
		-mtime -mmin -atime -amin -ctime -cmin -newer -newermt -maxdepth -mindepth`)
)

// search is a find command.
type search struct {
	starts []string
	// expression has -print0 in the place of each action, so running it changes nothing.
	expression []string
	deletes    bool
	// commands are those of -exec.
	commands [][]string
	// unclear says that it has a part which is not known here.
	unclear bool
}

func parseFind(list []string) search {
	var s search
	for len(list) > 0 && !strings.HasPrefix(list[0], "-") && !slices.Contains(findWords, list[0]) {
		s.starts, list = append(s.starts, list[0]), list[1:]
	}
	if len(s.starts) == 0 {
		s.starts = []string{"."}
	}
	for len(list) > 0 {
		size, kept := 1, []string{"-print0"}
		switch word := list[0]; {
		case slices.Contains(findWords, word):
			kept = list[:1]
		case slices.Contains(findTests, word) && len(list) > 1:
			size, kept = 2, list[:2]
		case word == "-delete":
			s.deletes = true
		case word == "-exec" || word == "-execdir":
			end := slices.IndexFunc(list, func(word string) bool { return word == ";" || word == "+" })
			if end < 0 {
				end = len(list)
			}
			size, s.commands = min(end+1, len(list)), append(s.commands, list[1:end])
		case word == "-printf" && len(list) > 1:
			size = 2
		case word != "-print" && word != "-print0" && word != "-ls":
			s.unclear = true
		}
		s.expression, list = append(s.expression, kept...), list[size:]
	}
	if !slices.Contains(s.expression, "-print0") {
		s.expression = slices.Concat([]string{"(", "-true"}, s.expression, []string{")", "-print0"})
	}
	return s
}

// picksGenerated reports whether the search is for names that only tools give, so that it need not be waited for.
func (s search) picksGenerated() (picks bool) {
	text := " " + strings.Join(s.expression, " ") + " "
	for i, word := range s.expression {
		if word != "-name" || i+1 == len(s.expression) {
			continue
		}
		name := s.expression[i+1]
		isLeftOut := func(form string) bool { return strings.Contains(text, fmt.Sprintf(form, name)) }
		if slices.ContainsFunc([]string{" ! -name %s ", " -not -name %s ", " -name %s -prune -o "}, isLeftOut) {
			continue
		}
		if picks = disposable.Name(name); !picks {
			break
		}
	}
	return picks
}

// found runs a search without its actions. It reports false if the answer is not known.
func (w *walker) found(s search) ([]string, bool) {
	list := slices.Concat(s.starts, s.expression)
	if !w.seesDisk() || s.unclear || !allKnown(list) {
		return nil, false
	}
	ctx, cancel := context.WithTimeout(w.ctx, queryTime)
	defer cancel()
	find := exec.CommandContext(ctx, "find", list...)
	find.Dir = w.dir
	output, _ := find.Output() // A folder that cannot be read fails it, and the rest still holds.
	return strings.FieldsFunc(string(output), func(r rune) bool { return r == 0 }), ctx.Err() == nil && find.ProcessState != nil
}

// foundOrAny is [walker.found], or else a path for each start that stands for whatever is below it.
func (w *walker) foundOrAny(s search) []string {
	s, moved := w.afterMoves(s)
	paths, known := w.found(s)
	if w.onDisk && s.picksGenerated() {
		return paths
	}
	if !known {
		paths = nil
		for _, start := range s.starts {
			paths = append(paths, start+"/"+unknown)
		}
	}
	w.command.Guessed = w.command.Guessed || w.onDisk && len(moved) > 0
	return append(w.future(paths), moved...)
}

func (w *walker) find(list []string) {
	s := parseFind(list)
	if s.unclear {
		w.giveUp()
	}
	for _, command := range s.commands {
		w.runOn(func() []string { return w.foundOrAny(s) }, command, "{}")
		w.output = nil
	}
	if !s.deletes {
		return
	}
	w.command.ReadOnly = false
	if !w.onDisk {
		w.replace(Displaced, s.starts...)
		return
	}
	for _, path := range w.foundOrAny(s) {
		// -delete removes a folder only once it is empty, and its files are found by themselves.
		if !isFolder(w.absolute(path)) || filepath.Base(path) == ".git" {
			w.remove(w.replace, path)
		}
	}
}
