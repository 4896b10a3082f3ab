package mask

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"
)

// prefixes begin the keys of well-known services.
var prefixes = [...]string{
	"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "gldt-", "glrt-", "glsa_", "glc_",
	"sk-", "sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_", "gsk_", "xai-", "pplx-", "r8_", "hf_", "tvly-",
	"xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xapp-", "AIza", "GOCSPX-",
	"npm_", "pypi-Ag", "dckr_pat_", "dop_v1_", "doo_v1_", "shpat_", "shpss_", "shpca_", "sbp_", "sb_secret_", "lin_api_",
	"ntn_", "figd_", "dapi", "ATATT", "PMAK-", "sntrys_", "sntryu_", "tskey-", "nfp_", "AGE-SECRET-KEY-1",
}

// dotted begin keys that have dots inside.
var dotted = [...]string{"eyJ", "ya29.", "SG.", "hvs.", "hvb.", "dp.pt.", "dp.st."}

// shaped reports whether the word text[start:end] begins a key of a known shape.
func shaped(text string, start, end int) (span, bool) {
	start = skip(text[:end], start, func(c byte) bool { return c == '-' || c == '_' }) // a diff's mark, or emphasis
	if end < len(text) && text[end] == '.' {
		for _, prefix := range dotted {
			if strings.HasPrefix(text[start:], prefix) {
				key := strings.TrimRight(text[start:skip(text, end, func(c byte) bool { return isWord(c) || c == '.' })], ".")
				isToken := prefix != "eyJ" || strings.Count(key, ".") >= 2
				return span{start, start + len(key)}, isToken && len(key) >= 28 && !wordy(key)
			}
		}
	}
	word := text[start:end]
	if len(word) < 20 {
		return span{}, false
	}
	if strings.HasPrefix(word, "LS0tLS1CRUdJTi") { // -----BEGIN, in base64
		label, _ := base64.RawStdEncoding.DecodeString(word[:min(len(word), 48)]) // what could be read is enough
		return span{start, skip(text, end, isBase64)}, bytes.Contains(label, []byte("PRIVATE"))
	}
	if len(word) == 20 && (word[:4] == "AKIA" || word[:4] == "ASIA") {
		return span{start, end}, all(word, func(c byte) bool { return isUpper(c) || isDigit(c) })
	}
	for _, prefix := range prefixes {
		if word[0] == prefix[0] && strings.HasPrefix(word, prefix) {
			return span{start, end}, len(word)-len(prefix) >= 16 && !wordy(word[len(prefix):])
		}
	}
	return span{}, false
}

// kind is what a name says of its value.
type kind int

const (
	ordinary kind = iota
	// A token is made by a machine, so it looks random.
	token
	// A password is made by a person, so it can look like anything.
	password
)

// kindOf judges a name by its last words, in any of the usual spellings.
func kindOf(name string) kind {
	name = strings.TrimRight(name, "0123456789_-")
	if !mayTell(name) {
		return ordinary
	}
	before, last := lastWord(name)
	_, qualifier := lastWord(before)
	switch last {
	case "pass", "pwd":
		if qualifier == "" || among(qualifier, "first second next last single one two multi render should must tests test all old") {
			return ordinary
		}
		return password
	case "key":
		if among(qualifier, "api secret private access signing encryption master license auth app admin service role account client consumer subscription session deploy webhook") {
			return token
		}
		if qualifier != "" && name == strings.ToUpper(name) && !among(qualifier, "public publishable primary foreign cache sort partition storage") {
			return token
		}
		return ordinary
	case "requirepass", "storepass", "keypass":
		return password
	case "base":
		if qualifier == "key" {
			return token
		}
	case "pat", "auth", "authorization", "credential", "credentials", "apikey", "accesskey", "secretkey", "privatekey", "accountkey", "sig":
		return token
	}
	switch {
	case strings.HasSuffix(last, "password"), strings.HasSuffix(last, "passwd"), last == "passphrase", strings.HasSuffix(last, "secret"):
		return password
	case strings.HasSuffix(last, "token") && !among(qualifier, "next page continuation cancellation cancel progress"):
		return token
	}
	return ordinary
}

// mayTell rules out most words by their last three letters, since every word is asked about.
func mayTell(name string) bool {
	n := len(name)
	if n < 3 {
		return false
	}
	const small = 'a' - 'A'
	switch string([]byte{name[n-3] | small, name[n-2] | small, name[n-1] | small}) {
	case "ass", "pwd", "key", "ase", "pat", "uth", "ion", "ial", "als", "sig", "ord", "swd", "ret", "ken":
		return true
	}
	return false
}

func among(word, words string) bool { return slices.Contains(strings.Fields(words), word) }

// lastWord splits off the last word of snake_case, kebab-case or camelCase, in lower case.
func lastWord(name string) (before, word string) {
	name = strings.TrimRight(name, "_-. ")
	at := len(name)
	for at > 0 && isAlnum(name[at-1]) {
		at--
		if isUpper(name[at]) && (at+1 < len(name) && isLower(name[at+1]) || at > 0 && isLower(name[at-1])) {
			break
		}
	}
	return name[:at], strings.ToLower(name[at:])
}

// form is how a value was written, which says how likely it is to be code.
type form int

const (
	quoted form = iota
	shell       // NAME=value or --name value
	bare        // name: value or name = value
)

// fits reports whether value is a secret of this kind, and not code or prose about one.
func (k kind) fits(name, value string, f form) bool {
	if scheme, _, found := strings.Cut(value, " "); found && isScheme(scheme) && k == token {
		rest := value[len(scheme)+1:]
		return !strings.Contains(rest, Marker) && k.fits(name, rest, f)
	}
	if len(value) < 4 || strings.Contains(value, Marker) || placeholder(value) || isPath(value) {
		return false
	}
	if f != quoted && isCode(value, f) {
		return false
	}
	if k == token {
		return len(value) >= 8 && !strings.ContainsAny(value, " \t\n") && !strings.Contains(value, "://") && (!wordy(value) || f == shell && len(value) >= 12 && !all(value, isConstant))
	}
	if _, last := lastWord(name); strings.EqualFold(value, last) || strings.EqualFold(value, name) || strings.Contains(value, "\n") {
		return false
	}
	switch f {
	case quoted: // a label such as "Enter your password" mentions what it is
		lower := strings.ToLower(value)
		return !strings.Contains(value, " ") || value[0] != ' ' && strings.Count(value, " ") < 6 && !strings.Contains(lower, "pass") && !strings.Contains(lower, "secret")
	case shell:
		return value[0] != '-'
	default:
		return len(value) >= 6 && !all(value, func(c byte) bool { return isLetter(c) || strings.IndexByte("_-.:?)*", c) >= 0 }) || len(value) >= 16 && !wordy(value)
	}
}

func isConstant(c byte) bool { return isUpper(c) || c == '_' }

// placeholder reports whether value stands for a secret without being one.
func placeholder(value string) bool {
	if value == "" || strings.IndexByte("<{[%(*", value[0]) >= 0 && (len(value) < 3 || strings.ContainsAny(value[1:], ">}])%*")) ||
		strings.Contains(value, "${") || strings.Contains(value, "$(") || strings.Contains(value, "{{") || strings.Contains(value, "...") || strings.Contains(value, "…") {
		return true
	}
	if value[0] == '$' && all(value[1:], func(c byte) bool { return isWord(c) || c == ':' }) && (len(value) < 3 || !isDigit(value[1])) {
		return true
	}
	lower := strings.ToLower(value)
	switch lower {
	case "true", "false", "null", "none", "string", "boolean", "number", "required", "optional", "undefined", "password", "pass", "redacted", "include", "omit", "same-origin":
		return true
	}
	return strings.HasPrefix(lower, "your") || strings.Trim(lower, "x*-_.") == ""
}

func isPath(value string) bool {
	return strings.HasPrefix(value, "./") || strings.HasPrefix(value, "../") || strings.HasPrefix(value, "~/") ||
		value[0] == '/' && strings.Count(value, "/") > 1 && wordy(value)
}

// isCode reports whether an unquoted value is an expression.
func isCode(value string, f form) bool {
	head := skip(value, 0, func(c byte) bool { return isAlnum(c) || strings.IndexByte("_.:&*!?", c) >= 0 })
	if head < len(value) && strings.IndexByte("([{", value[head]) >= 0 && (head == 0 || wordy(value[:head]) || strings.HasSuffix(value, ")")) {
		return true
	}
	value = strings.TrimRight(value, ")]}:!")
	isName := all(value, func(c byte) bool { return isAlnum(c) || strings.IndexByte("_.?&*", c) >= 0 })
	return isName && strings.Contains(value, ".") && !isDigit(value[0]) && wordy(value) && (f == bare || strings.Contains(value, "env"))
}

// wordy reports whether text reads as words, as names and labels do, and not
// as something random.
func wordy(text string) bool {
	for at := 0; at < len(text); {
		end := skip(text, at, isAlnum)
		if random(text[at:end]) {
			return false
		}
		at = end + 1
	}
	return true
}

func random(run string) bool {
	if len(run) < 6 {
		return false
	}
	if some(run, isDigit) {
		// Words take a short number at most: sha256, oauth2Token, int64.
		digits, groups := 0, 0
		for i := range len(run) {
			if isDigit(run[i]) {
				digits++
				if i == 0 || !isDigit(run[i-1]) {
					groups++
				}
			}
		}
		if groups > 1 || digits > 2 && !strings.Contains(strings.ToLower(run), "sha") {
			return true
		}
	}
	humps := 0
	for i := 1; i < len(run); i++ {
		if isUpper(run[i]) && !isUpper(run[i-1]) {
			humps++
		}
	}
	return len(run) >= 12 && humps*7 > len(run)*2-4 || len(run) >= 20 && (humps == 0 || humps*4 > len(run)) || len(run) >= 36
}
