package entry

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"plugdeck/internal/rawjson"
	"plugdeck/sdk/mask"
)

var (
	// These correct package mask, which is tuned for prose and code.
	secretName = regexp.MustCompile(`(?i)^(authentication|cookie)$`)
	plainName  = regexp.MustCompile(`(?i)(^|[-_])((project|space|issue|board|team|object|group|routing|host)[-_]?key|(use|enabled?|` +
		`disabled?|require|skip|no)[-_].*auth)$`)
	// sureName is the names whose value is a secret even when it reads like a word.
	sureName = regexp.MustCompile(`(?i)(token|secret|password|api[-_]?key)$`)
	setting  = regexp.MustCompile(`^(true|false|~/.*|\.{0,2}/.*\.\w{2,5})$`)
)

// SecretName reports whether a variable, a header or a flag evidently holds a secret.
func SecretName(name string) bool {
	name = strings.TrimLeft(name, "-")
	if strings.HasPrefix(strings.ToLower(name), "x-") {
		name = strings.ToUpper(name)
	}
	return secretName.MatchString(name) || mask.SecretName(name) && !plainName.MatchString(name)
}

// IsSetting reports whether a value is a switch or a file's path, and so no secret whatever its name.
func IsSetting(value string) bool { return setting.MatchString(value) }

// hide masks the value of a field, or an argument that follows the one called name.
func hide(name, value string) string {
	if masked := mask.Value(name, value); masked != value || !SecretName(name) {
		return masked
	}
	// What a reference falls back on is in the file as plainly as any value.
	plain := value
	if refs := reference.FindAllStringSubmatch(value, -1); refs != nil {
		plain = ""
		for _, ref := range refs {
			plain += strings.TrimPrefix(ref[2], ":-")
		}
	}
	isLiteral := len(plain) >= 6 && !strings.ContainsAny(plain[:1], "-$</") && plain != mask.Marker
	isSecretByName := sureName.MatchString(name) && isLiteral && !IsSetting(plain)
	if isSecretByName || mask.Value("token", plain) != plain {
		return mask.Marker
	}
	return value
}

// rewrite passes each string value of a JSON document to change, and keeps
// every other byte. name is the value's key or, in a list, the flag before it.
func rewrite(document []byte, change func(name, value string) string) []byte {
	name := ""
	rewritten, _ := rawjson.MapStrings(document, func(text string, at rawjson.Place) string { // Every entry has been parsed before.
		if at.IsKey() {
			name = text
			return text
		}
		changed := change(name, text)
		name = ""
		if strings.HasPrefix(text, "-") && !strings.Contains(text, "=") {
			name = text
		}
		return changed
	})
	return rewritten
}

// Secret is a value that is written in the clear.
type Secret struct{ Name, Value string }

// Redact masks the secrets of an entry's JSON, and returns them. Unlike package
// mask, it sees that an argument is a secret from the flag before it.
func Redact(document []byte) (masked []byte, secrets []Secret) {
	masked = rewrite(document, func(name, value string) string {
		hidden := hide(name, value)
		if hidden != value {
			secrets = append(secrets, Secret{name, value})
		}
		return hidden
	})
	return masked, secrets
}

// Label names a secret without giving it away.
func (s Secret) Label() string {
	if assigned, _, ok := strings.Cut(s.Value, "="); ok && SecretName(assigned) && strings.HasPrefix(hide(s.Name, s.Value), assigned) {
		return assigned
	}
	return cmp.Or(s.Name, "args")
}

// Restore puts the secrets of original back into its redacted and edited form.
// It refuses a marker that it could only guess at.
func Restore(edited, original []byte) ([]byte, error) {
	_, secrets := Redact(original)
	var refusal error
	restored := rewrite(edited, func(name, value string) string {
		if !strings.Contains(value, mask.Marker) {
			return value
		}
		matches := restorations(secrets, name, value)
		if len(matches) != 1 {
			refusal = fmt.Errorf("the masked value of %s cannot be matched to a saved secret: undo the change to it, or write a "+
				"${VARIABLE} in its place", cmp.Or(name, "an argument"))
			return value
		}
		return matches[0]
	})
	return restored, refusal
}

// restorations returns what a masked value can stand for. That is a secret of the same name which
// masks alike, or else one whose text around the marker was edited, as the path of an address is.
func restorations(secrets []Secret, name, value string) []string {
	var unchanged, edited []string
	for _, secret := range secrets {
		if secret.Name != name {
			continue
		}
		if hide(name, secret.Value) == value {
			unchanged = append(unchanged, secret.Value)
		} else if restored, err := mask.Restore(value, secret.Value); err == nil {
			edited = append(edited, restored)
		}
	}
	if len(unchanged) > 0 {
		return slices.Compact(unchanged)
	}
	return slices.Compact(edited)
}
