package registrytest

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// NPM returns the record of a package that is named after the server.
func NPM(name, version, description string) string {
	identifier := strings.ToLower(strings.NewReplacer(".", "-", "/", "-").Replace(name))
	return fmt.Sprintf(`{"name":%q,"version":%q,"description":%q,"packages":[{"registryType":"npm","identifier":%q,"version":%[2]q,`+
		`"transport":{"type":"stdio"}}]}`,
		name, version, description, identifier)
}

// Crowd makes records whose words follow Zipf's law. The commonest are real, and the rest are word10 and so on.
func Crowd(n int) []string {
	random := rand.New(rand.NewPCG(1, 2))
	zipf := rand.NewZipf(random, 1.1, 4, 30_000)
	common := strings.Fields("data search api agent web query database github postgres file")
	word := func() string {
		i := int(zipf.Uint64())
		if i < len(common) {
			return common[i]
		}
		return fmt.Sprint("word", i)
	}
	servers := make([]string, n)
	for i := range servers {
		description := make([]string, 12)
		for j := range description {
			description[j] = word()
		}
		name := fmt.Sprintf("%s%d/%s-%s", []string{"io.github.user", "io.github.team", "com.firm"}[i%3], i, word(), word())
		servers[i] = NPM(name, "1.0.0", strings.Join(description, " "))
	}
	return servers
}
