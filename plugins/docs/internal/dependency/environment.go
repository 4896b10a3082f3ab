package dependency

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/sdk/project"
)

// localEnvironment returns the environment in or above the manifest's folder, or "".
func localEnvironment(at place) string {
	for _, dir := range at.upward() {
		for _, name := range []string{".venv", "venv", "env", ".env", ".conda", ".pixi/envs/default"} {
			if environment := filepath.Join(dir, name); sitePackages(environment) != "" {
				return environment
			}
		}
	}
	return ""
}

// poetryEnvironment returns the environment in Poetry's cache whose name has the hash of the project's folder, or "".
func poetryEnvironment(dir string) string {
	cache, err := os.UserCacheDir()
	hash := sha256.Sum256([]byte(dir))
	found := glob(cache, "pypoetry/virtualenvs/*-"+base64.URLEncoding.EncodeToString(hash[:])[:8]+"-py*")
	if err != nil || len(found) == 0 {
		return ""
	}
	return found[len(found)-1]
}

// condaPrefix returns the environment of a name from conda's own list of them, or "".
func condaPrefix(name string) string {
	for line := range strings.Lines(string(readRegular(filepath.Join(os.Getenv("HOME"), ".conda/environments.txt")))) {
		if prefix := strings.TrimSpace(line); filepath.Base(prefix) == name {
			return prefix
		}
	}
	return ""
}

// venvConfig is a virtual environment's pyvenv.cfg. Other environments have none, and leave it empty.
type venvConfig struct {
	// python is the name of its folder in lib, such as python3.12, and home the folder of the Python that made it.
	python, home string
	// inherits says that it also imports the packages of that Python.
	inherits bool
}

func readVenvConfig(environment string) venvConfig {
	values := map[string]string{}
	for line := range strings.Lines(string(readRegular(filepath.Join(environment, "pyvenv.cfg")))) {
		key, value, _ := strings.Cut(line, "=")
		values[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}
	config := venvConfig{home: values["home"], inherits: strings.EqualFold(values["include-system-site-packages"], "true")}
	version := cmp.Or(values["version"], values["version_info"])
	if parts := strings.Split(version, "."); len(parts) >= 2 && validVersion.MatchString(version) {
		config.python = "python" + parts[0] + "." + parts[1]
	}
	return config
}

// sitePackages returns the folder of an environment's packages, or "". An environment
// that was made again with another Python still has the folder of the earlier one.
func sitePackages(environment string) string {
	if environment == "" {
		return ""
	}
	found := glob(environment, "lib/py*/site-packages")
	if len(found) == 0 {
		return ""
	}
	if current := filepath.Join(environment, "lib", readVenvConfig(environment).python, "site-packages"); slices.Contains(found, current) {
		return project.Resolve(current)
	}
	return project.Resolve(found[len(found)-1])
}

// inheritedSites returns the further folders of an environment that was made with --system-site-packages. The last two are Debian's.
func inheritedSites(environment string) (sites []string) {
	config := readVenvConfig(environment)
	if !config.inherits || !filepath.IsAbs(config.home) {
		return nil
	}
	for _, site := range []string{
		"lib/" + config.python + "/site-packages", "local/lib/" + config.python + "/dist-packages", "lib/python3/dist-packages",
	} {
		sites = append(sites, project.Resolve(filepath.Join(filepath.Dir(config.home), site)))
	}
	return sites
}
