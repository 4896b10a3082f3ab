package manifest

import (
	"cmp"
	"strings"
	"unicode"

	"plugdeck/plugins/sidecar/internal/markdown"
)

// Recipes returns what each target of a manifest runs. A rename keeps that.
// Targets that run nothing, or the same as another, are left out.
func Recipes(file, content string) map[string]string {
	m := Parse(file, content)
	lines := strings.Split(markdown.NormalizeNewlines(content), "\n")
	recipes, owners := map[string]string{}, map[string]string{}
	for _, target := range m.Targets {
		recipe := cmp.Or(m.Scripts[target], recipeOf(lines, target))
		if !strings.ContainsFunc(recipe, unicode.IsLetter) {
			continue
		} else if owner, isShared := owners[recipe]; isShared {
			delete(recipes, owner)
			continue
		}
		owners[recipe], recipes[target] = target, recipe
	}
	return recipes
}

// recipeOf returns what follows a target's name on the least indented line that opens with it, and the lines indented below that.
func recipeOf(lines []string, target string) string {
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	at, recipe := -1, ""
	for i, line := range lines {
		rest, opens := strings.CutPrefix(strings.TrimLeft(line, " \t\"@"), target)
		if opens && strings.IndexAny(rest, `:" `) == 0 && (at < 0 || indent(line) < indent(lines[at])) {
			at, recipe = i, strings.TrimRight(rest, ", ")
		}
	}
	for i := at + 1; at >= 0 && i < len(lines) && indent(lines[i]) > indent(lines[at]); i++ {
		recipe += "\n" + lines[i]
	}
	return recipe
}

// TargetWith returns the target that has a recipe, or nothing.
func TargetWith(recipes map[string]string, recipe string) string {
	for target, own := range recipes {
		if own == recipe {
			return target
		}
	}
	return ""
}
