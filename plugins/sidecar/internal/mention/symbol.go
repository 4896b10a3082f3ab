package mention

import (
	"strings"

	"plugdeck/plugins/sidecar/internal/lazy"
)

var (
	symbolForm = lazy.Regexp(`(?s)^(?:[@&*.]|new |await )?([A-Za-z_]\w*(?:(?:\.|::|->|#)[A-Za-z_]\w*)*)(?:<.*>|` +
		`\[.*\])?!?(?:\(.*\)|\{.*\}|=\S*|\.\*)?[;?]?$`)
	flagForm = lazy.Regexp(`^(--[a-z][a-z0-9-]+)(?:[= ].*)?$`)
	// variableForm is a variable of a template or of the shell.
	variableForm = lazy.Regexp(`^(?:\$\{?|\{+)([A-Za-z]+_\w+)\}*$`)
	usedForm     = lazy.Regexp(`\b[A-Za-z_]\w*(?:(?:\.|::)[A-Za-z_]\w*)*`)
	identifier   = lazy.Regexp(`^[A-Za-z_]\w*$`)
	compound     = lazy.Regexp(`[a-z0-9][A-Z]|[A-Za-z0-9]_+[A-Za-z0-9]|[A-Z]{2}[a-z]{2}`)
	caseStyle    = lazy.Regexp(`(?i)^(lower|upper|screaming)?_?(camel|pascal|snake|title)_?case$`)
	separator    = lazy.Regexp(`\.|::|->|#`)

	fileExtension = lazy.Set(`md mdx txt json jsonc jsonl yaml yml toml ini cfg conf lock sum mod env log db sql sqlite html css scss xml csv
		go ts tsx js jsx mjs cjs mts py pyi rs rb sh nu java kt swift c h cpp cs php vue png jpg svg gif exe gz zip wasm tpl tmpl snap
		com org net io dev ai`)
)

// IsIdentifier reports whether name is one name of several words, such as
// loadConfig or load_config, which would not be in a text by chance.
func IsIdentifier(name string) bool {
	return len(name) >= 5 && identifier().MatchString(name) && compound().MatchString(name) && !caseStyle().MatchString(name)
}

// Parts splits a qualified symbol.
func Parts(symbol string) []string { return separator().Split(symbol, -1) }

// symbol adds w if the whole of it is a symbol, a call or a flag.
func (f *finder) symbol(w word, setting Setting) bool {
	if match := flagForm().FindStringSubmatch(w.text); match != nil {
		f.add(w.slice(0, len(match[1])), Mention{Kind: Argument, Setting: setting, Name: match[1]})
		return true
	}
	match := symbolForm().FindStringSubmatchIndex(w.text)
	if match == nil {
		return false
	}
	name := w.slice(match[2], match[3])
	parts := Parts(name.text)
	isFile := strings.HasPrefix(w.text, "*_") || len(parts) > 1 && fileExtension(parts[len(parts)-1])
	// One plain word counts between backticks, as a call or with a capital.
	isMarked := setting == InCode && len(name.text) > 3 && (name.text[0] <= 'Z' || strings.HasPrefix(w.text[match[3]:], "("))
	if !isFile && (len(parts) > 1 || IsIdentifier(name.text) || isMarked) {
		f.add(name, Mention{Kind: Symbol, Setting: setting, Name: name.text})
	}
	return true
}

// usedSymbols adds the names in a line of code, unless they are part of a path, a flag or a pattern.
// A block of source code makes up most of its names, so there only calls, types and qualified names count.
func (f *finder) usedSymbols(line word) {
	for _, at := range usedForm().FindAllStringIndex(line.text, -1) {
		name, before, after := line.slice(at[0], at[1]), line.text[max(0, at[0]-1):at[0]], line.text[at[1]:min(len(line.text), at[1]+1)]
		isSource := f.block.Fenced && !f.drawing && !f.block.IsData()
		counts := !isSource || after == "(" || name.text[0] <= 'Z' || len(Parts(name.text)) > 1
		if counts && !strings.ContainsAny(before+after, "/-*}") {
			f.symbol(name, InSample)
		}
	}
}
