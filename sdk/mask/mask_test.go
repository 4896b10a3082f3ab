package mask

import (
	"encoding/base64"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// made is a made-up secret. In the cases, § stands for it.
const made = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"

var secret = []string{
	"ghp_§", "sk-ant-api03-§", "+xoxb-§", "AIza§", "eyJhbGciOi§.eyJzdWIi§.§", "API_TOKEN=§", "export DB_PASSWORD='§'",
	`{"apiKey": "§"}`, "client_secret: §", `password = "§"`, `\"token\":\"§\"`, "postgres://me:§@db/app",
	"curl -H 'Authorization: Bearer §' x", "- name: DB_PASSWORD\n  value: §", `<add key="ApiToken" value="§"/>`,
	"secret: |-\n  §\n  §\nnext: 1", "machine example.com\n login me\n password §", "run --api-key §", "[\"--api-key\",\n  \"§\"]",
	"https://example.com/?access_token=§&a=1", "ENV API_KEY §", "API_KEY ?= §", `#define API_KEY "§"`, `const apiKey: string = "§";`,
	`var apiKey string = "§"`, `getenv("API_KEY", "§")`, `env.API_KEY || '§'`, "ALTER USER a WITH PASSWORD '§';",
	"CREATE USER a IDENTIFIED BY '§';", "<password>§</password>", "The password is §.", "requirepass §",
	"aws configure set aws_secret_access_key §", "gh secret set API_KEY --body §", "docker login -u me -p § example.com",
	"sshpass -p '§' ssh db", "redis-cli -a § ping", "openssl rsa -passin pass:§", `echo -n "§" | docker login --password-stdin`,
	"git clone https://§@example.com/a", "https://example.com/?key=§", `curl -H "Cookie: theme=dark; sid=§" x`,
	"db.example:5432:shop:me:§", `echo "*:6432:*:me:§" > ~/.pgpass`, "sqlplus -S me/§@db", `expdp "me/§" full=y`,
	"client-key-data: " + base64.StdEncoding.EncodeToString([]byte("-----BEGIN EC PRIVATE KEY-----")) + "§",
	"-----BEGIN RSA PRIVATE KEY-----\n§\n§\n-----END RSA PRIVATE KEY-----",
}

var harmless = []string{
	"API_TOKEN=${API_TOKEN}", "token := os.Getenv(\"TOKEN\")", "password: string", "MAX_TOKENS=4096", "key = cacheKey(name)",
	`"next_token": "§"`, "commit 9fceb02d0ae598e95dc970b74767f19372d61af8", "api_key: <your key>",
	"the sk-learn-compatible-estimator class", "Reset your password: click here", "- name: LOG_LEVEL\n  value: §",
	"token: |\n  The token to use.", "Your login and password are §", "- name: API_TOKEN\n  valueFrom: §", "toolu_01§",
	`["--password", "--verbose"]`, "git@example.com:team/repo.git", "token = process.env.GITHUB_TOKEN", "Fix auth §",
	"example.com/go/api_key §", "externalAuth *v1beta1.Auth2Config", `["password", "username"]`, "let password = params",
	"password: boolean", `"pbkdf2-password": "1.2.1",`, "ownPass: !!ownPass,", "token := createTestJWT(t, time.Now())",
	"useToken: vi.fn(),", "TOKEN_URL=§", "public_key: §", "clientSecret: AUTH_BOXYHQ_SAML_SECRET,", `word_token = "[a-zA-Z0-9_]+"`,
	"http://localhost:5173/@vite/client", "PWD=/home/me/project", "https://example.com:8443/find?by=me@example.com",
	"password: ${{ secrets.DB_PASSWORD }}", "DSN=shop:%s@tcp(db)/shop", "if password == other1 {", "postgres://me:${DB_PW}@db/app",
	"if not token:\n    return_early()", "secret:\n  secretName: tls2-cert", "docker run -p 80:80 x", "docker login -p $PASSWORD",
	"main.go:5432:12:error:§", "127.0.0.1:5432:5432", "db:5432:shop:me:$PW", "sqlplus / as sysdba", "ls docs/§", "sqlplus me/${PW}@db",
	"DB_PASSWORD: the one that the team shares", "PGPASSWORD=$PW psql shop admin",
	"echo § | base64 -d", "Cookie: theme=dark", "sort by key=§", "ssh://deploy@example.com",
	base64.StdEncoding.EncodeToString([]byte("-----BEGIN CERTIFICATE-----")) + "§",
}

func fill(text string) string { return strings.ReplaceAll(text, "§", made) }

func TestSecretsAreMaskedAndTheRestIsLeft(t *testing.T) {
	for _, text := range secret {
		if got := Text(fill(text)); strings.Contains(got, made[:8]) || !strings.Contains(got, Marker) {
			t.Errorf("%q became %q", text, got)
		}
	}
	for _, text := range harmless {
		if got := Text(fill(text)); got != fill(text) {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestAPasswordMayBeAPlainWord(t *testing.T) {
	for _, text := range []string{"  POSTGRES_PASSWORD: §\r\n", "db.password=§", "WITH PASSWORD '§'", `password: str = "§"`} {
		if got, want := Text(strings.ReplaceAll(text, "§", "swordfish")), strings.ReplaceAll(text, "§", Marker); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOnlyTheSecretIsMasked(t *testing.T) {
	for text, secret := range map[string]string{
		"POSTGRES_PASSWORD: §": "correct-horse-battery-staple", "Server=db;Uid=sa;Pwd=§;Encrypt=true": "hunter", `token = "§"`: "abcd1234",
		"db_password = §": "Correct-Horse-Battery", `SECRET_KEY = "§"`: "correct-horse-battery-staple",
		"DB_PASSWORD=§ # mine\nNEXT=1": "correct horse battery staple", "  GPG_PASSPHRASE: §\r\n": "Nine Blue Herons 1987",
		"db:5432:shop:me:§\n": `a\:b`, "sqlplus scott/§@orcl": "tiger",
		"ENV DB_PASSWORD §": "hunter123", "db://me:§@db.example/app?by=me@example.com": "a/b", "a://me:§@one,a://me:§@two": "p@ss",
		"DSN=shop:§@tcp(db:3306)/shop": "hunter", `password = '§'`: `a1B2c3\`, "a.example/?sig=§&b=1": "a1B2c3D4e5F6g7H8%2Bi9J0%3D",
	} {
		if got := Text(strings.ReplaceAll(text, "§", secret)); got != strings.ReplaceAll(text, "§", Marker) {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func document(random *rand.Rand) string {
	all := slices.Concat(secret, harmless)
	var lines []string
	for _, i := range random.Perm(len(all))[:1+random.IntN(8)] {
		lines = append(lines, fill(all[i]))
	}
	return strings.Join(lines, []string{"\n", "\r\n", "\n\n"}[random.IntN(3)])
}

func TestJSONIsMaskedAsItsStringsWouldBe(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 12))
	for range 300 {
		text := document(random)
		encoded, _ := json.Marshal(map[string]string{"text": text, "password": "hunter22"})
		var got map[string]string
		if err := json.Unmarshal(JSON(encoded), &got); err != nil || got["text"] != Text(text) || got["password"] != Marker {
			t.Fatalf("%q became %q (%v)", text, got, err)
		}
	}
}

func TestAValueIsKnownByTheFlagOrTheNameBeforeIt(t *testing.T) {
	const list = `[{"name":"API_TOKEN","value":"§"},"--api-key","§","--id","§","--password","--quiet",{"id":"x","value":"§"}]`
	if got, want := string(JSON([]byte(fill(list)))), fill(strings.Replace(list, "§", Marker, 2)); got != want {
		t.Errorf("got %s", got)
	}
}

func TestRestoreNeverSavesAMarker(t *testing.T) {
	random := rand.New(rand.NewPCG(13, 14))
	for range 300 {
		original := document(random)
		if got, err := Restore("new first line\n"+Text(original), original); err != nil || got != "new first line\n"+original {
			t.Fatalf("%q came back as %q (%v)", original, got, err)
		}
	}
	for edited, original := range map[string]string{
		"OTHER_TOKEN=" + Marker:                           "API_TOKEN=§",
		"API_TOKEN=" + Marker:                             "no secret",
		"[b]\nTOKEN=" + Marker + "\n[a]\nTOKEN=" + Marker: "[a]\nTOKEN=§1\n[b]\nTOKEN=§2",
	} {
		if got, err := Restore(edited, fill(original)); err == nil {
			t.Errorf("%q came back as %q", edited, got)
		}
	}
}

func FuzzText(f *testing.F) {
	for _, seed := range slices.Concat(secret, harmless) {
		f.Add(fill(seed))
	}
	f.Fuzz(func(t *testing.T, text string) {
		once := Text(text)
		if strings.Count(once, "\n") != strings.Count(text, "\n") || Text(once) != once {
			t.Errorf("%q became %q, and then %q", text, once, Text(once))
		}
		if json.Valid([]byte(text)) && !json.Valid(JSON([]byte(text))) {
			t.Errorf("%s became %s", text, JSON([]byte(text)))
		}
	})
}
