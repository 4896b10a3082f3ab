package reference

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"plugdeck/plugins/docs/internal/dependency"
)

// Symbol is a name in a query, in its parts: Context and Next for Context.Next.
type Symbol []string

// Name is the last part.
func (s Symbol) Name() string { return s[len(s)-1] }

var symbolPattern = regexp.MustCompile("`?[A-Za-z_$][\\w$]*(?:(?:\\.|::|#|\\)\\.)[A-Za-z_$][\\w$]*)*\\(?")

// Symbols returns the names that a query spells as code: with dots, inner capitals, underscores, a bracket or a backtick.
func Symbols(text string) (symbols []Symbol) {
	const most = 8
	for _, match := range symbolPattern.FindAllString(text, -1) {
		parts := strings.FieldsFunc(match, func(r rune) bool { return strings.ContainsRune("`.:#()", r) })
		isMarked := match[0] == '`' || match[len(match)-1] == '('
		isDotted := len(parts) > 1 && len(parts[len(parts)-1]) > 1 // "e.g" is none.
		if (isMarked || isDotted || isCompound(parts[0])) && len(symbols) < most {
			symbols = append(symbols, parts)
		}
	}
	return symbols
}

// In reports whether a list from [Names] has the symbol. After a dot, a plain word
// counts only with its owner: most packages have some `get`, and config.json is a file.
func (s Symbol) In(names string) bool {
	has := func(name string) bool { return strings.Contains(names, "\n"+name+"\n") }
	if len(s) > 1 && has(strings.Join(s[len(s)-2:], ".")) {
		return true
	}
	return (len(s) == 1 || isCompound(s.Name())) && has(s.Name())
}

// Names lists a package's public names, alone and after their owners', each between two line ends.
// If only is not nil it parses just the files that have one of those symbols, which is many times faster.
func Names(ctx context.Context, p dependency.Package, only []Symbol) (string, error) {
	files, err := p.Open(ctx)
	if err != nil {
		return "", err
	}
	defer files.Close()
	names := map[string]bool{}
	for _, file := range files.List {
		if file.Role != dependency.API || ctx.Err() != nil {
			continue
		}
		content, _ := files.Read(file.Path) // The index reports a file that cannot be read.
		if only != nil && !slices.ContainsFunc(only, func(s Symbol) bool { return bytes.Contains(content, []byte(s.Name())) }) {
			continue
		}
		for _, d := range publicDeclarations(file.Path, content) {
			owner := cmp.Or(d.Owner[strings.LastIndexByte(d.Owner, '.')+1:], goPackageOf(file.Path))
			names[d.Name], names[owner+"."+d.Name] = true, true
		}
	}
	return "\n" + strings.Join(slices.Sorted(maps.Keys(names)), "\n") + "\n", ctx.Err()
}

// goPackageOf returns the name with which code qualifies what a Go file in a module's folder declares, as in errgroup.Group, or "".
func goPackageOf(file string) string {
	if path.Ext(file) != ".go" || path.Dir(file) == "." {
		return ""
	}
	return path.Base(path.Dir(file))
}
