package mask

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// form is how a value was written, which says how likely it is to be code.
type form int

const (
	quoted form = iota
	shell       // NAME=value or --name value
	bare        // name: value or name = value
)

// fits reports whether value is a secret of this kind, and not code or prose about one.
func (k kind) fits(name, value string, f form) bool {
	if scheme, rest, found := strings.Cut(value, " "); found && isScheme(scheme) && k != password {
		value = rest
	}
	switch {
	case len(value) < 4 || strings.Contains(value, Marker) || placeholder(value) || isPath(value):
		return false
	case f != quoted && isCode(value, f), f == bare && isVariable(name, value):
		return false
	case k == possible:
		return generated(value, k)
	case k == token:
		return isToken(value, f)
	}
	return isPassword(name, value, f)
}

// isPassword reports whether a literal that is given to a password's name is one, and not a label or a variable.
func isPassword(name, value string, f form) bool {
	_, last := lastWord(name)
	if strings.EqualFold(value, last) || strings.EqualFold(value, name) || strings.Contains(value, "\n") || isVersion(value) {
		return false
	}
	switch f {
	case quoted: // A label such as "Enter your password" mentions what it is.
		lower := strings.ToLower(value)
		isLabel := value[0] == ' ' || strings.Contains(lower, "pass") || strings.Contains(lower, "secret")
		return !strings.Contains(value, " ") || !isLabel && strings.Count(value, " ") < 6
	case shell:
		return value[0] != '-' || !readsAsWords(value)
	default:
		isIdentifier := all(value, func(c byte) bool { return isLetter(c) || strings.IndexByte("_-.:?)*", c) >= 0 })
		isRandom := len(value) >= 10 && !readsAsWords(value) || isUnbroken(value, 16)
		return len(value) >= 6 && (!isIdentifier || isRandom || isPassphrase(value, 3))
	}
}

// isToken reports whether a literal that is given to a token's name is one, and not a label or a pattern.
func isToken(value string, f form) bool {
	looksSecret := !readsAsWords(value) || isUnbroken(value, 16) || isPassphrase(value, 4)
	switch {
	case f == shell && len(value) >= 12:
		looksSecret = looksSecret || !all(value, isConstant)
	case f != bare || !some(value, isUpper): // Otherwise it may be a variable with a number in its name.
		looksSecret = looksSecret || isUnbroken(value, 12) && wordShare(value) < 0.6 || endsWithNumber(value)
	}
	isLongWord := len(value) >= 8 && !strings.ContainsAny(value, " \t\n")
	return looksSecret && isLongWord && !isURL(value) && !isPattern(value)
}

// generated reports whether value is one word that a machine could have made as a secret of that kind.
func generated(value string, k kind) bool {
	shortest := [...]int{possible: 12, token: 16, password: 8}[k]
	var isRandom bool
	if some(value, isDigit) && some(value, isLetter) {
		isMadeUp := k == password && endsWithNumber(value)
		isRandom = len(value) >= shortest && (!readsAsWords(value) || isUnbroken(value, 16) || isMadeUp)
	} else {
		isRandom = len(value) >= 16 && !readsAsCode(value) || isUnbroken(value, 20)
	}
	if !isRandom || strings.ContainsAny(value, " \t") || strings.Contains(value, Marker) {
		return false
	}
	commas := strings.Count(value, ",")
	if isList := commas > 2 && commas*8 > len(value); k != password && (isList || isPattern(value)) {
		return false
	}
	return !isURL(value) && !placeholder(value) && !isPath(value)
}

// isUnbroken reports whether value is at least that many letters and digits, which neither separators nor capitals divide into words.
func isUnbroken(value string, shortest int) bool {
	if len(value) < shortest || !all(value, isAlnum) {
		return false
	}
	if !some(value, isUpper) || !some(value, isLower) {
		return true
	}
	return wordShare(value) < 0.7 && (!readsAsWords(value) || len(value) >= 24)
}

// isPassphrase reports whether value is at least that many words between hyphens, and is not a header's or a resource's name.
func isPassphrase(value string, words int) bool {
	if strings.Count(value, "-") < words-1 || !all(value, func(c byte) bool { return isAlnum(c) || c == '-' }) {
		return false
	}
	for word := range strings.SplitSeq(strings.ToLower(value), "-") {
		if len(word) < 3 || among(word, "key token secret password auth api") {
			return false
		}
	}
	return true
}

func isConstant(c byte) bool { return isUpper(c) || c == '_' }

// matcher compiles a pattern when it is first needed, since a hook that masks nothing should not pay for it.
func matcher(pattern string) func(string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	return func(text string) bool { return compiled().MatchString(text) }
}

var (
	isURL = matcher(`^[a-z][a-z+:]*\d?://`)
	// isPattern matches a regular expression, which a parser calls a token too.
	isPattern = matcher(`\[\^?(a-z|A-Z|0-9)|(a-z|A-Z|0-9)\]|\\[dwW][*+\]]|\[\\[dw]|^\(\?[:=]`)
	// endsWithNumber matches what people make up for a secret, such as hunter123.
	endsWithNumber = matcher(`^[\w!-]*\d{3}!?$`)
	// isCall matches an expression that is too short to judge by its letters, or has a string in brackets.
	isCall = matcher(`^([\w.]*[(\[][\w.,:+()\[\]-]{0,14}[)\]]|[\w.\[\]]*[(\[{]+(\w+\()?(".*"|'.*')[)\]}]+)[,;]?$`)
	// isVersion matches what a package with a telling name is given in a manifest.
	isVersion = matcher(`^[~^>=<v ]*\d{1,3}\.(\d{1,3}|x)\.(\d{1,3}|x)(-[a-z]+[.\d]*)?$`)
	// isReference matches a whole value that names a variable or a command, whatever that is called.
	isReference = matcher(`^(\$[A-Z_][A-Z\d_]*|\$\{[\w.]+\}|\$?\{\{ .*|%[A-Z_]+%|\$\(\w+( .*\))?)$`)
	// isHint matches a value that is all a variable, a format's verb or a hint in brackets.
	isHint = matcher(`^(\$[A-Za-z_][\w:-]*$|\$\d$|%(\(|[a-z\d]\b)|<[A-Za-z][a-z]+$|<.*>|\{.*\}|\[.*\]|\(.*\)$|\*.*\*$)`)
)

// placeholder reports whether value stands for a secret without being one. A
// generated password can have any symbol, so a mere $ or bracket is not enough.
func placeholder(value string) bool {
	lower := strings.ToLower(value)
	switch lower {
	case "true", "false", "null", "none", "string", "boolean", "number", "required", "optional", "undefined", "password", "pass",
		"redacted", "[redacted]", "include", "omit", "same-origin", "option", "options", "flag", "argument":
		return true
	}
	saysYour := strings.HasPrefix(lower, "your") && readsAsWords(value) && (!isUnbroken(value, 20) || strings.Contains(lower, "here"))
	if saysYour || strings.Trim(lower, "x*-_.<{[%(") == "" {
		return true
	}
	has := func(mark string) bool { return strings.Contains(value, mark) }
	hasGap := slices.ContainsFunc([]string{"${", "$(", "#{", "{{", "...", "…"}, has)
	startsWithMark := strings.IndexByte("$%<{[(*", value[0]) >= 0
	isTemplate := hasGap || startsWithMark && isHint(value)
	return startsWithMark && isReference(value) || isTemplate && readsAsCode(value)
}

func isPath(value string) bool {
	isRelative := strings.HasPrefix(value, "./") || strings.HasPrefix(value, "../") || strings.HasPrefix(value, "~/")
	isAbsolute := value[0] == '/' && strings.Count(value, "/") > 1
	return (isRelative || isAbsolute) && readsAsCode(value)
}

// isVariable reports whether value is an identifier that is named for what it holds, as in key = testRSA2048Key.
func isVariable(name, value string) bool {
	value = strings.TrimRight(value, ")]},;")
	_, wanted := lastWord(name)
	before, last := lastWord(value)
	isIdentifier := all(value, func(c byte) bool { return isAlnum(c) || c == '_' || c == '.' })
	readsAsName := before == "" || len(last) > 3 || wordShare(value) > 0.4
	return isIdentifier && last == wanted && readsAsName
}

// isCode reports whether an unquoted value is an expression.
func isCode(value string, f form) bool {
	head := skip(value, 0, func(c byte) bool { return isAlnum(c) || strings.IndexByte("_.:&*!?", c) >= 0 })
	if opensBracket := head < len(value) && strings.IndexByte("([{", value[head]) >= 0; opensBracket {
		return readsAsCode(value) || f == bare && head < 12 && isCall(value)
	}
	value = strings.TrimRight(value, ")]}:!,;")
	isName := all(value, func(c byte) bool { return isAlnum(c) || strings.IndexByte("_.?&*!@", c) >= 0 })
	switch {
	case !isName || value == "" || isDigit(value[0]) || !readsAsCode(value):
		return false
	case f == shell:
		return strings.Contains(value, ".") && strings.Contains(value, "env") || strings.HasPrefix(value, "self.")
	}
	return strings.Contains(value, ".") || strings.IndexByte("!&*@", value[0]) >= 0 && !some(value, isDigit)
}
