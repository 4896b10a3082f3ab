package mask

import "strings"

// kind is what a name says of its value.
type kind int

const (
	ordinary kind = iota
	// A possible secret has a name such as stripe_key or TOKEN_GITHUB, so only a generated value counts.
	possible
	// A token is made by a machine, so it looks random.
	token
	// A password is made by a person, so it can look like anything.
	password
)

// maxName is the length of the longest name that is judged.
const maxName = 128

const (
	// variants say which of several secrets a name holds, or in what encoding, as in API_KEY_PROD.
	variants = "prod production prd dev development staging stage stg qa uat sandbox live local old new prev previous backup " +
		"primary secondary ro rw readonly v b base hex"
	// properties say that a name holds something about a secret, as in TOKEN_URL.
	properties = "id ids sid arn name names url uri endpoint path file filename dir type kind length len size count header prefix " +
		"field label format pattern regex regexp re chars alphabet ref version error err algorithm alg expiry expires at ttl timeout " +
		"fingerprint digest checksum sha md pub public"
)

// kindOf judges a name by its words, in any of the usual spellings.
func kindOf(name string) kind {
	if len(name) > maxName || !maySuggestSecret(name) {
		return ordinary
	}
	isVariant := true
	for name != "" {
		name = strings.TrimRight(name, "0123456789_-")
		before, last := lastWord(name)
		switch k := kindByEnding(name); {
		case k != ordinary && isVariant:
			return k
		case k > possible:
			return possible
		case last == "" || among(last, properties):
			return ordinary
		}
		name, isVariant = before, isVariant && among(last, variants)
	}
	return ordinary
}

// kindByEnding judges a name by its last two words.
func kindByEnding(name string) kind {
	before, last := lastWord(name)
	_, qualifier := lastWord(before)
	switch last {
	case "pass", "pwd", "pw":
		switch {
		case among(qualifier, "first second next last single one two multi render should must tests test all old"):
			return ordinary
		case qualifier == "":
			return possible
		}
		return password
	case "key", "keys":
		return kindOfKey(name, qualifier)
	case "requirepass", "storepass", "keypass", "masterauth", "passphrase", "passcode", "dbpass", "sshpass":
		return password
	case "pat":
		if name == strings.ToUpper(name) || among(qualifier, "github gh gitlab azure ado") { // It is short for pattern too.
			return token
		}
	case "auth", "authorization", "credential", "credentials":
		return token
	case "salt", "pepper", "bearer", "jwt", "creds", "secrets", "passwords":
		return possible
	}
	endsWith := func(word string) bool { return strings.HasSuffix(last, word) }
	switch {
	case endsWith("password"), endsWith("passwd"), endsWith("secret"):
		return password
	case endsWith("token") && !among(qualifier, "next page continuation cancellation cancel progress"):
		return token
	case endsWith("key") && among(strings.TrimSuffix(last, "key"), secretKeys):
		return token
	}
	return ordinary
}

// secretKeys are the words that make the key after them a secret.
const secretKeys = "api secret private access signing encryption master license auth app admin service role account client consumer " +
	"subscription session deploy webhook"

func kindOfKey(name, qualifier string) kind {
	const openKeys = "public pub publishable foreign cache sort partition storage idempotency object row host site socket"
	switch {
	case among(qualifier, secretKeys):
		return token
	case name == "KEY":
		return possible
	case qualifier == "" || among(qualifier, openKeys):
		return ordinary
	case name == strings.ToUpper(name) && qualifier != "primary":
		return token
	}
	return possible
}

// maySuggestSecret rules out most words at once, since every word is asked about: a telling name has one of these groups of letters.
func maySuggestSecret(name string) bool {
	const small = 'a' - 'A'
	for i := 0; i+1 < len(name); i++ {
		switch first := name[i] | small; first {
		case 'a', 'b', 'c', 'j', 'k', 'p', 's':
			if first == 'p' && name[i+1]|small == 'w' {
				return true
			}
			if i+2 == len(name) {
				return false
			}
			switch string([]byte{first, name[i+1] | small, name[i+2] | small}) {
			case "aut", "bea", "cre", "jwt", "ken", "key", "pas", "pat", "pep", "sal":
				return true
			}
		}
	}
	return false
}

func among(word, words string) bool {
	for candidate := range strings.SplitSeq(words, " ") {
		if candidate == word {
			return true
		}
	}
	return false
}

// lastWord splits off the last word of snake_case, kebab-case or camelCase, in lower case.
func lastWord(name string) (before, word string) {
	name = strings.TrimRight(name, "_-. ")
	at := len(name)
	for at > 0 && isAlnum(name[at-1]) {
		at--
		lowerFollows := at+1 < len(name) && isLower(name[at+1])
		if isUpper(name[at]) && (lowerFollows || at > 0 && isLower(name[at-1])) {
			break
		}
	}
	return name[:at], strings.ToLower(name[at:])
}
