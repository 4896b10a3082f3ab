package mask

import (
	"encoding/base64"
	"encoding/hex"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

var samples = flag.Int("samples", 12, "how many secrets to try for each syntax, generator and name")

const (
	lowers  = "abcdefghijklmnopqrstuvwxyz"
	letters = lowers + "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	alnums  = letters + "0123456789"
)

type generator func(*rand.Rand) string

func drawn(alphabet string, length int) generator {
	return func(random *rand.Rand) string {
		secret := make([]byte, length)
		for i := range secret {
			secret[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(secret)
	}
}

func encoded(encode func([]byte) string, length int) generator {
	return func(random *rand.Rand) string {
		raw := make([]byte, length)
		for i := range raw {
			raw[i] = byte(random.UintN(256))
		}
		return encode(raw)
	}
}

func prefixed(prefix string, rest generator) generator {
	return func(random *rand.Rand) string { return prefix + rest(random) }
}

// plainGenerators make secrets that any syntax can hold as they are.
var plainGenerators = map[string]generator{
	"openssl rand -hex 16":     encoded(hex.EncodeToString, 16),
	"rails secret":             encoded(hex.EncodeToString, 64),
	"openssl rand -base64 18":  encoded(base64.StdEncoding.EncodeToString, 18),
	"openssl rand -base64 32":  encoded(base64.StdEncoding.EncodeToString, 32),
	"secrets.token_urlsafe":    encoded(base64.RawURLEncoding.EncodeToString, 32),
	"an AWS secret key":        drawn(alnums+"+/", 40),
	"artisan key:generate":     prefixed("base64:", encoded(base64.StdEncoding.EncodeToString, 32)),
	"pwgen -s 24":              drawn(alnums, 24),
	"letters only":             drawn(letters, 32),
	"small letters":            drawn(lowers, 24),
	"small letters and digits": drawn(lowers+"0123456789", 20),
	"uuidgen": encoded(func(b []byte) string {
		return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
	}, 16),
}

// symbolGenerators make secrets that a shell or a sentence could not hold without quotes.
var symbolGenerators = map[string]generator{
	"Django":           prefixed("django-insecure-", drawn(lowers+"0123456789!@#$%^&*(-_=+)", 50)),
	"older Django":     drawn(lowers+"0123456789!@#$%^&*(-_=+)", 50),
	"a password vault": drawn(alnums+"!@#$%^&*", 20),
	"Terraform":        drawn(alnums+"!@#$%&*()-_=+[]{}<>:?", 24),
}

var tellingNames = []string{
	"API_KEY", "API_KEY_PROD", "PROD_API_KEY", "SECRET_KEY", "SECRET_KEY_BASE", "DB_PASSWORD", "DB_PASSWORD_2", "PGPASSWORD",
	"MYSQL_PWD", "GITHUB_TOKEN", "TOKEN_GITHUB", "JWT_SECRET_STAGING", "apiKey", "stripeSecretKeyLive", "client_secret", "openai_key",
	"password", "AUTH_SALT",
}

// In a syntax, ¶ stands for the name and § for the secret.
var (
	anySecretSyntaxes = []string{
		"¶=§", "¶=§ # a comment\r\n", "export ¶='§'", `¶="§"`, "  ¶: §\n", "      - ¶=§\n", "+¶ = §\n", "    12\t¶=§", "¶ = '§'",
		`{"¶": "§"}`, `{\"¶\":\"§\"}`, "const ¶ =\n  \"§\";", "¶ = (\n    '§'\n)", "¶:\n  §\n", `¶ := []byte("§")`, `¶ = b'§'`,
		`'¶' => '§',`, `define('¶', '§');`, `os.environ["¶"] = "§"`, `getenv("¶", "§")`, `¶: str = "§"`, "- name: ¶\n  value: §\n",
		`<add key="¶" value="§"/>`, `["--¶", "§"]`, "postgres://app:§@db/app", "redis://:§@cache:6379", "DSN=shop:§@tcp(db:3306)/shop",
		"Server=db;Uid=sa;Pwd=§;", "sshpass -p '§' ssh db", "curl -u 'me:§' example.com",
	}
	plainSecretSyntaxes = []string{
		"docker run -e ¶=§ image", "run --¶ § --quiet", "ENV ¶ §", "<¶>§</¶>", "https://example.com/?a=1&¶=§&b=2",
		"Authorization: Bearer §", "host=db ¶=§ dbname=app", "{¶: §, other: 1}",
	}
)

// shows reports whether masked still has eight characters of secret in a row. A fixed prefix is no part of it.
func shows(masked, secret string) bool {
	secret = strings.TrimPrefix(strings.TrimPrefix(secret, "django-insecure-"), "base64:")
	for i := 0; i+8 <= len(secret); i++ {
		if strings.Contains(masked, secret[i:i+8]) {
			return true
		}
	}
	return false
}

func TestNoGeneratedSecretIsShown(t *testing.T) {
	tried := 0
	try := func(syntax string, generators map[string]generator) {
		for source, generate := range generators {
			random := rand.New(rand.NewPCG(uint64(len(syntax)), uint64(len(source))))
			for i := range *samples * len(tellingNames) {
				secret := generate(random)
				text := strings.NewReplacer("¶", tellingNames[i%len(tellingNames)], "§", secret).Replace(syntax)
				tried++
				if shows(Text(text), secret) {
					t.Errorf("%s: %q became %q", source, text, Text(text))
				}
			}
		}
	}
	for _, syntax := range anySecretSyntaxes {
		try(syntax, plainGenerators)
		try(syntax, symbolGenerators)
	}
	for _, syntax := range plainSecretSyntaxes {
		try(syntax, plainGenerators)
	}
	t.Log(tried, "secrets were tried")
}

func TestALongValueIsMaskedToItsEnd(t *testing.T) {
	secret := drawn(alnums, 3000)(rand.New(rand.NewPCG(1, 2)))
	for _, syntax := range []string{
		"TOKEN=§", "run --token § now", `"token": "§"`, "db://me:§@host/app", "eyJhbGciOi.§.§", "Cookie: sid=§",
	} {
		if got := Text(strings.ReplaceAll(syntax, "§", secret)); shows(got, secret) {
			t.Errorf("%q became %.80q", syntax, got)
		}
	}
}

// BenchmarkALongLine masks one line of each piece, at two lengths.
// The bytes a second are the same at both, unless a piece takes more than linear time.
func BenchmarkALongLine(b *testing.B) {
	for _, piece := range []string{
		"token=", "password:a.", "TOKEN=${", "a://", "a://b:", "a:", "eyJ.", "echo,", "cookie=", "curl -u,", "-pass=pass:$", "<token>",
		"api_key,", `token="\`, "secret=(", "LS0tLS1CRUdJTiBDRVJU+", "sshpass -p $", "token ",
	} {
		for _, count := range []int{1_600, 16_000} {
			b.Run(fmt.Sprintf("%d×%q", count, piece), func(b *testing.B) {
				line := strings.Repeat(piece, count)
				b.SetBytes(int64(len(line)))
				for b.Loop() {
					Text(line)
				}
			})
		}
	}
}
