package mask

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// withSecrets fills in ① and ②, and withMarkers masks them.
var (
	withSecrets = strings.NewReplacer("①", "Xk29fLq81mZp03Rt", "②", "Bv74hNw56cYd12Js", "■", Marker).Replace
	withMarkers = strings.NewReplacer("①", Marker, "②", Marker, "■", Marker).Replace
)

const (
	curlHook = `"command": "curl -s -H 'Authorization: Bearer ①' https://ci.example.com/done",`
	twoRules = `"Bash(API_TOKEN=① npm test)",` + "\n" + `"Bash(API_TOKEN=② npm test)"`
)

func TestRestoreKeepsASecretWhenTheTextAroundItChanges(t *testing.T) {
	for _, c := range []struct{ original, want string }{
		{`"DB": "postgres://app:①@db.example.com:5432/shop"`, `"DB": "postgres://app:①@db.example.com:5432/shop.v2?sslmode=require"`},
		{curlHook, strings.Replace(curlHook, "-s", "-fsS --max-time 5 -X POST", 1)},
		{curlHook, strings.Replace(curlHook, `/done"`, `/v2/done.json || true"`, 1)},
		{twoRules, strings.Replace(twoRules, "① npm test", "① npm run lint", 1)},
		{twoRules, strings.Replace(twoRules, "② npm test", "② npm test:*", 1)},
		{"A_TOKEN=① B_TOKEN=② run", "B_TOKEN=② run -v"},
		{"https://u:①@a.example/x\nhttps://u:②@b.example/x", "https://u:②@b.example/y\nhttps://u:①@a.example/z"},
		{"API_TOKEN=①", "API_TOKEN=①\nAPI_TOKEN=①"},
		{"sed s/x/■/\nAPI_TOKEN=①", "sed s/y/■/g\nAPI_TOKEN=①"},
	} {
		if got, err := Restore(withMarkers(c.want), withSecrets(c.original)); got != withSecrets(c.want) || err != nil {
			t.Errorf("%q came back as %q (%v)", c.want, got, err)
		}
	}
}

func TestRestoreGivesNoSecretToAnotherPlace(t *testing.T) {
	for _, c := range []struct{ original, edited string }{
		{"postgres://app:①@db.example.com/shop", "postgres://app:■@db.example.org/shop"},
		{"postgres://app:①@db:5432/shop", "postgres://app:■@db:5433/shop"},
		{"postgres://app:①@db/shop", "postgres://root:■@db/shop"},
		{curlHook, strings.Replace(curlHook, "https:", "http:", 1)},
		{curlHook, strings.Replace(curlHook, ".com/", ".com.example.org/", 1)},
		{curlHook, strings.Replace(curlHook, "/done", "/done other.example.org", 1)},
		{curlHook, strings.Replace(curlHook, "-s", "-x relay", 1)},
		{"mysql -h one --password=①", "mysql -h two --password=■"},
		{"curl -u me:① https://a.example", "echo me:■ https://a.example"},
		{twoRules, `"Bash(API_TOKEN=■ npm test)"`},
		{"API_TOKEN=① deploy staging\nAPI_TOKEN=② deploy live", "API_TOKEN=■ deploy live -v\nAPI_TOKEN=■ deploy staging -v"},
		{"[a]\nAPI_TOKEN=①\n[b]\nAPI_TOKEN=②", "[b]\nAPI_TOKEN=■ # new\n[a]\nAPI_TOKEN=■"},
	} {
		for _, restore := range []func(string, string) (string, error){Restore, RestoreProse} {
			if got, err := restore(withMarkers(c.edited), withSecrets(c.original)); err == nil {
				t.Errorf("%q came back as %q", c.edited, got)
			}
		}
	}
}

const twoServers = `{
  "one": {
    "url": "https://one.example/mcp",
    "headers": {
      "X-Api-Key": "①"
    }
  },
  "two": {
    "args": [
      "--host",
      "db-two"
    ],
    "env": {
      "BASE_URL": "two.example",
      "API_TOKEN": "②"
    }
  },
  "three": {
    "url": "https://three.example/mcp",
    "headers": {
      "Accept": "text/plain"
    }
  }
}`

func TestASecretIsTiedToTheHostsOfItsEntry(t *testing.T) {
	for _, c := range []struct {
		old, changed string
		isSaved      bool
	}{
		{"one.example/mcp", "one.example/v2", true},
		{"three.example", "four.example", true},
		{`"db-two"`, `"db-two", "index.js"`, true},
		{"one.example", "other.example", false},
		{"one.example", "three.example", false},
		{"one.example", "one.example:8443", false},
		{"https://one", "http://one", false},
		{"db-two", "db-other", false},
		{"two.example", "other.example", false},
		{`"BASE_URL"`, `"HTTPS_PROXY": "relay",` + "\n" + `"BASE_URL"`, false},
		{`"Accept": "text/plain"`, `"X-Api-Key": "①"`, false},
	} {
		want := strings.Replace(twoServers, c.old, c.changed, 1)
		// A caller may have masked the original itself, and put the secrets back afterwards.
		for _, fill := range []func(string) string{withSecrets, withMarkers} {
			got, err := Restore(withMarkers(want), fill(twoServers))
			if (err == nil) != c.isSaved || c.isSaved && got != fill(want) {
				t.Errorf("with %s for %s, the settings came back as %q (%v)", c.changed, c.old, got, err)
			}
		}
	}
}

func TestASecretInProseIsTiedToTheHostsOfItsParagraph(t *testing.T) {
	const guide = "See https://docs.example.\n\ncurl https://one.example \\\n  -H 'Authorization: Bearer ①'\n"
	for host, isSaved := range map[string]bool{"docs.example": true, "one.example": false} {
		edited := strings.Replace(withMarkers(guide), host, "other.example", 1)
		if got, err := RestoreProse(edited, withSecrets(guide)); (err == nil) != isSaved {
			t.Errorf("with another host for %s, the guide came back as %q (%v)", host, got, err)
		}
	}
}

func TestOnlyProseMayGainAMarker(t *testing.T) {
	for _, c := range []struct{ original, want string }{
		{"", "Write ■ in place of a key, as in API_KEY=■."},
		{"Log in with API_TOKEN=① first.", "Log in with API_TOKEN=① first.\nLogs show ■, as in API_TOKEN=■."},
	} {
		edited, original := withMarkers(c.want), withSecrets(c.original)
		if got, err := RestoreProse(edited, original); got != withSecrets(c.want) || err != nil {
			t.Errorf("%q came back as %q (%v)", c.want, got, err)
		}
		if got, err := Restore(edited, original); err == nil {
			t.Errorf("in settings, %q came back as %q", c.want, got)
		}
	}
}

func TestRestoreKeepsEachSecretOnItsLine(t *testing.T) {
	random := rand.New(rand.NewPCG(15, 16))
	saved := 0
	for range 300 {
		original := document(random)
		want, edited := strings.Split(original, "\n"), strings.Split(Text(original), "\n")
		i := random.IntN(len(want))
		want[i], edited[i] = want[i]+" -v", edited[i]+" -v"
		if got, err := Restore(strings.Join(edited, "\n"), original); err == nil && got != strings.Join(want, "\n") {
			t.Fatalf("%q came back as %q", original, got)
		} else if err == nil {
			saved++
		}
	}
	if saved < 250 {
		t.Errorf("only %d of 300 edits were saved", saved)
	}
}

func FuzzRestore(f *testing.F) {
	for _, seed := range secret {
		f.Add(fill(seed), Text(fill(seed))+" "+Marker)
	}
	f.Fuzz(func(t *testing.T, original, edited string) {
		if got, err := Restore(Text(original), original); got != original || err != nil {
			t.Errorf("without an edit, %q came back as %q (%v)", original, got, err)
		}
		if got, err := RestoreProse(edited, original); err == nil && strings.Count(got, "\n") != strings.Count(edited, "\n") {
			t.Errorf("%q came back as %q", edited, got)
		}
	})
}
