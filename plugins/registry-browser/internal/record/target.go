package record

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Target is a package at a version, or an address.
type Target struct {
	// Kind is a package type, or "remote".
	Kind string
	Name string
	// Version is a version, a range, a tag or a digest, or is empty.
	Version string
}

var (
	exactSemver    = regexp.MustCompile(`^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$`)
	exactNumber    = regexp.MustCompile(`^v?\d[\w.!+-]*$`)
	urlPlaceholder = regexp.MustCompile(`\$?\{+[^{}]*\}+|<[^<>]*>`)
	pythonRuns     = regexp.MustCompile(`[-_.]+`)
)

// ParseTarget splits a package as a command line or a record spells it.
func ParseTarget(kind, text string) Target {
	text = strings.TrimSpace(text)
	t := Target{Kind: kind, Name: text}
	switch kind {
	case "npm", "nuget":
		if at := strings.LastIndexByte(text, '@'); at > 0 {
			t.Name, t.Version = text[:at], text[at+1:]
		}
	case "pypi":
		if at := strings.IndexAny(text, "@=<>~!"); at > 0 {
			t.Name = text[:at]
			t.Version = strings.TrimPrefix(strings.TrimPrefix(text[at:], "@"), "==")
		}
	case "oci":
		name, digest, _ := strings.Cut(text, "@")
		if colon := strings.LastIndexByte(name, ':'); colon > strings.LastIndexByte(name, '/') {
			name, t.Version = name[:colon], name[colon+1:]
		}
		t.Name = name
		if digest != "" {
			t.Version += "@" + digest
		}
	}
	return t
}

// Target returns the package with its own version, which need not be the server's.
func (p Package) Target() Target {
	t, version := ParseTarget(p.RegistryType, p.Identifier), strings.TrimSpace(p.Version)
	if t.Kind != "oci" {
		t.Version = cmp.Or(version, t.Version)
		return t
	}
	if strings.HasPrefix(version, "sha256:") {
		version = "@" + version
	}
	t.Version = cmp.Or(t.Version, version)
	// Older records give an image's host apart. Without it, the name is someone else's image.
	if base, err := url.Parse(p.RegistryBaseURL); err == nil && base.Host != "" && withoutHost(t.Name) == t.Name {
		t.Name = base.Host + "/" + t.Name
	}
	return t
}

// ID is the same for every version and spelling of a target.
func (t Target) ID() string {
	name := strings.ToLower(t.Name)
	switch t.Kind {
	case "pypi":
		name, _, _ = strings.Cut(name, "[")
		name = pythonRuns.ReplaceAllString(name, "-")
	case "oci":
		// Only Docker's own host can be left out. On another, the same name is another's image.
		if host, _, _ := strings.Cut(name, "/"); slices.Contains(strings.Split(host, "."), "docker") && strings.HasSuffix(host, ".io") {
			name = withoutHost(name)
		}
		name = strings.TrimPrefix(name, "library/")
	case "remote":
		name = strings.TrimRight(name, "/")
	}
	return t.Kind + ":" + name
}

// Covers reports whether an installed target is this one of a record, in any version.
// An installed address has the user's parameters, and values in its {placeholders}.
func (t Target) Covers(installed Target) bool {
	if t.Kind != "remote" || installed.Kind != "remote" {
		return t.ID() == installed.ID()
	}
	base := func(address string) string {
		address, _, _ = strings.Cut(strings.ToLower(address), "?")
		return strings.TrimRight(address, "/")
	}
	fixed := urlPlaceholder.Split(base(t.Name), -1)
	for i := range fixed {
		fixed[i] = regexp.QuoteMeta(fixed[i])
	}
	covers, _ := regexp.MatchString("^"+strings.Join(fixed, ".*")+"$", base(installed.Name)) // all of it is quoted
	return covers
}

// NamedBy reports whether an argument of the target's own record names it. There an image may lack its host.
func (t Target) NamedBy(argument string) bool {
	named := ParseTarget(t.Kind, argument)
	if t.Kind == "oci" {
		t.Name, named.Name = withoutHost(t.Name), withoutHost(named.Name)
	}
	return named.ID() == t.ID()
}

// Pinned reports whether the target names one release. An address has none to name.
func (t Target) Pinned() bool {
	switch t.Kind {
	case "npm":
		return exactSemver.MatchString(t.Version)
	case "pypi", "nuget":
		return exactNumber.MatchString(t.Version)
	case "oci":
		return strings.ContainsAny(t.Version, "0123456789") && !strings.HasPrefix(t.Version, "latest") || strings.Contains(t.Version, "@")
	}
	return true
}

// String spells the target as its runner takes it.
func (t Target) String() string {
	switch {
	case t.Version == "":
		return t.Name
	case t.Kind != "oci":
		return t.Name + "@" + t.Version
	case strings.HasPrefix(t.Version, "@"):
		return t.Name + t.Version
	}
	return t.Name + ":" + t.Version
}

func withoutHost(image string) string {
	if host, rest, ok := strings.Cut(image, "/"); ok && (strings.ContainsAny(host, ".:") || host == "localhost") {
		return rest
	}
	return image
}
