package mask

import (
	"strings"
	"testing"
)

func TestASecretIsMaskedInProseAndMarkdown(t *testing.T) {
	const password, key = "Zx9qLmPw77", "9f8e7d6c5b4a39281706f5e4d3c2b1a0"
	for form, secret := range map[string]string{
		"**Password:** `#`": password, "- `DB_PASSWORD`: `#`": password, "| password | # |": password, "**Password**: #.": password,
		"**API key**: #": key, "Set `API_KEY` to `#`, then retry": key, "Your API key is `#`.": key, "API key: #": key,
		"the admin password is #": "Hunter2Secret9",
	} {
		if got, want := Text(strings.ReplaceAll(form, "#", secret)), strings.ReplaceAll(form, "#", Marker); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	for _, text := range []string{
		"The password is required.", "| password | string | The user's password |", "**API key:** see `docs/keys.md`",
		"Set `API_KEY` to `your-key-here`.", "convert the token to base64url", "the primary key is `user_id_2024_backup`",
		"`password`: `config.Password2`", "pass the secret to pbkdf2Sha256Hash",
	} {
		if got := Text(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}
