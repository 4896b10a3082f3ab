package render

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// keywords are those of the common languages, as one list. Colouring a name that is a keyword only
// elsewhere does little harm, and a lexer for each language would cost every start of the plugin.
const keywords = "abstract and as async await break case catch chan class const continue def default defer del delete do elif else " +
	"enum except export extends false False fi final finally fn for from fun func function go if impl implements import in " +
	"instanceof interface is lambda let match mod mut namespace new nil None not null or override package pass private protected " +
	"pub public raise range readonly return self static struct super switch then this throw throws trait true True try type " +
	"typeof undefined use val var void while with yield " +
	"AND AS BY CREATE DELETE FROM GROUP INSERT INTO JOIN NOT NULL ON OR ORDER SELECT SET TABLE UPDATE VALUES WHERE"

// lexer finds comments, strings, numbers and words, as its four groups.
func lexer(comments string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp {
		const texts = `(?s:""".*?""")|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'\B|` + "`[^`]*`"
		return regexp.MustCompile(`(?m)(` + comments + `)|(` + texts + `)|(\b\d[\w.]*)|([A-Za-z_]\w*)`)
	})
}

var (
	slashLexer  = lexer(`//.*|(?s:/\*.*?\*/)`)
	hashLexer   = lexer(`(?:^|[ \t])#.*`)
	dashLexer   = lexer(`--.*`)
	markupLexer = lexer(`(?s:<!--.*?-->)`)
)

// lexerOf returns the lexer of a language, which goes by its comments, and whether its keywords are coloured.
func lexerOf(language string) (pattern *regexp.Regexp, hasKeywords bool) {
	in := func(names string) bool { return slices.Contains(strings.Fields(names), strings.ToLower(language)) }
	switch {
	case in("c cc cjs cpp c++ cs csharp dart go golang groovy java javascript js jsx"),
		in("kotlin kt mjs php proto rs rust scala swift ts tsx typescript zig"):
		return slashLexer(), true
	case in("css json json5 jsonc less scss"):
		return slashLexer(), false
	case in("elixir perl py pyi pycon python python3 r rb ruby"):
		return hashLexer(), true
	case in("bash console dockerfile graphql hcl ini make makefile nginx powershell sh shell terraform toml yaml yml zsh"):
		return hashLexer(), false
	case in("haskell lua sql"):
		return dashLexer(), true
	case in("html svelte svg vue xml"):
		return markupLexer(), false
	}
	return nil, false
}

// highlight returns code as HTML, with the classes that the dashboard's stylesheet colours.
func highlight(language, code string) string {
	var out strings.Builder
	span := func(class, text string) {
		out.WriteString(`<span class="` + class + `">` + html.EscapeString(text) + "</span>")
	}
	if language == "diff" {
		for line := range strings.Lines(code) {
			span(map[byte]string{'+': "gi", '-': "gd", '@': "gu"}[line[0]], line)
		}
		return out.String()
	}
	pattern, hasKeywords := lexerOf(language)
	if pattern == nil {
		return html.EscapeString(code)
	}
	at, words := 0, strings.Fields(keywords)
	for _, bounds := range pattern.FindAllStringSubmatchIndex(code, -1) {
		text := code[bounds[0]:bounds[1]]
		var class string
		switch {
		case bounds[2] >= 0:
			class = "c"
		case bounds[4] >= 0:
			class = "s"
		case bounds[6] >= 0:
			class = "m"
		case hasKeywords && slices.Contains(words, text):
			class = "k"
		case strings.HasPrefix(code[bounds[1]:], "("):
			class = "nf"
		default:
			continue
		}
		out.WriteString(html.EscapeString(code[at:bounds[0]]))
		span(class, text)
		at = bounds[1]
	}
	return out.String() + html.EscapeString(code[at:])
}
