package dependency

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
)

// pnpMap is where Yarn's Plug'n'Play keeps each package. A package's key is NAME@REFERENCE.
type pnpMap struct {
	// locations has the folder of each key, relative to the map.
	locations map[string]string
	// imports has, for each folder, the key that each name stands for there.
	imports map[string]map[string]string
	// any has one key for each name, for the indirect dependencies.
	any map[string]string
}

// decodePnP reads .pnp.data.json, or the same JSON where it stands as a string in .pnp.cjs.
func decodePnP(content []byte, into *pnpMap) error {
	text := string(content)
	if _, rest, isScript := strings.Cut(text, "RAW_RUNTIME_STATE ="); isScript {
		_, text, _ = strings.Cut(rest, "'")
		text = strings.NewReplacer("\\\r\n", "", "\\\n", "", `\\`, `\`, `\'`, "'").Replace(text)
	}
	registry := gjson.Get(text, "packageRegistryData").Array()
	if len(registry) == 0 {
		return errors.New("it lists no packages")
	}
	*into = pnpMap{map[string]string{}, map[string]map[string]string{}, map[string]string{}}
	for _, named := range registry {
		for _, version := range named.Get("1").Array() {
			name, location := named.Get("0").Str, filepath.Clean(version.Get("1.packageLocation").Str)
			if strings.HasPrefix(version.Get("0").Str, "virtual:") {
				continue
			}
			key := name + "@" + version.Get("0").Str
			into.locations[key], into.any[name], into.imports[location] = location, key, map[string]string{}
			for _, pair := range version.Get("1.packageDependencies").Array() {
				into.imports[location][pair.Get("0").Str] = pnpKey(pair)
			}
		}
	}
	return nil
}

// pnpKey reads [name, reference], or [alias, [name, reference]]. A virtual reference ends with the real one.
func pnpKey(pair gjson.Result) string {
	if pair.Get("1").IsArray() {
		pair = pair.Get("1")
	}
	reference := pair.Get("1").Str
	if strings.HasPrefix(reference, "virtual:") {
		_, reference, _ = strings.Cut(reference, "#")
	}
	return pair.Get("0").Str + "@" + reference
}

// plugAndPlay returns the folder in which Yarn's map has a package, or "" if there is no such map or package.
func (m npmManifest) plugAndPlay(name string) string {
	path := cmp.Or(m.nearest(".pnp.data.json"), m.nearest(".pnp.cjs"))
	pnp := parse(m.finder, path, decodePnP)
	if pnp == nil {
		return ""
	}
	workspace, _ := filepath.Rel(filepath.Dir(path), m.dir) // Both are absolute.
	location, found := pnp.locations[cmp.Or(pnp.imports[workspace][name], pnp.any[name])]
	if !found {
		return ""
	}
	return filepath.Join(filepath.Dir(path), location)
}

// splitZip splits a path that leads into a zip file.
func splitZip(dir string) (archive, inside string, isZipped bool) {
	archive, inside, isZipped = strings.Cut(dir, ".zip/node_modules/")
	return archive + ".zip", "node_modules/" + inside, isZipped
}
