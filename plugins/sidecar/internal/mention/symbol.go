package mention

import (
	"strings"

	"plugdeck/plugins/sidecar/internal/lazy"
)

var (
	symbolForm = lazy.Regexp(`(?s)^(?:[@&*.$]|\$?\{+|new |await )?([A-Za-z_]\w*(?:(?:\.|::|->|#)[A-Za-z_]\w*)*)(?:<.*>|` +
		`\[.*\])?!?(?:\(.*\)|\{.*\}|=\S*|\.\*|\}+)?[;?]?$`)
	flagForm = lazy.Regexp(`^(--[a-z][a-z0-9-]+)(?:[= ].*)?$`)
	usedForm = lazy.Regexp(`\b[A-Za-z_]\w*(?:(?:\.|::)[A-Za-z_]\w*)*`)
	compound = lazy.Regexp(`^\w*(?:[a-z0-9][A-Z]|[A-Za-z0-9]_+[A-Za-z0-9]|[A-Z]{2}[a-z]{2})\w*$`)
)

// IsIdentifier reports whether name is one name of several words, such as
// loadConfig or load_config, which would not be in a text by chance.
func IsIdentifier(name string) bool { return len(name) >= 5 && compound().MatchString(name) }

// Parts splits a qualified symbol.
func Parts(symbol string) []string {
	return strings.FieldsFunc(symbol, func(r rune) bool { return strings.ContainsRune(".:->#", r) })
}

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
	// One plain word counts between backticks, as a call or with a capital.
	isMarked := setting == InCode && len(name.text) > 3 && (name.text[0] <= 'Z' || strings.HasPrefix(w.text[match[3]:], "("))
	if len(Parts(name.text)) > 1 || IsIdentifier(name.text) || isMarked {
		f.add(name, Mention{Kind: Symbol, Setting: setting, Name: name.text})
	}
	return true
}

// usedSymbols adds the names in a line of code, unless they are part of a path, a flag or a pattern.
// A block of source code makes up most of its names, so there only types and qualified names count.
func (f *finder) usedSymbols(line word, setting Setting) {
	isSource := f.block.Fenced && !plainLanguage(f.block.Language) && !shellLanguage(f.block.Language) && !f.block.IsData()
	for _, name := range line.all(usedForm()) {
		before := f.source[max(0, name.start-1):name.start]
		after := f.lineAfter(name.start+len(name.text)) + "\n"
		counts := !isSource || name.text[0] <= 'Z' || len(Parts(name.text)) > 1
		if counts && !strings.ContainsAny(before+after[:1], "/-*}") {
			f.symbol(name, setting)
		}
	}
}
