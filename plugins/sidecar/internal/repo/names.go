package repo

import (
	"errors"
	"path"
	"slices"
	"strings"
	"syscall"

	"plugdeck/plugins/sidecar/internal/lazy"
)

// Index finds paths by how they end.
type Index map[string][]string

// NewIndex indexes the paths in lists.
func NewIndex(lists ...[]string) Index {
	index := Index{}
	for _, list := range lists {
		for _, name := range list {
			key := indexKey(name)
			index[key] = append(index[key], name)
		}
	}
	return index
}

// indexKey is the last element up to its first inner dot, so that one list serves Ending and Stems.
func indexKey(name string) string {
	base := path.Base(name)
	if i := strings.IndexByte(base[1:], '.'); i >= 0 {
		return base[:i+1]
	}
	return base
}

// Ending returns the paths whose last elements are suffix.
func (x Index) Ending(suffix string) []string {
	return x.matching(suffix, func(name string) string { return name })
}

// Stems returns the paths whose last elements are suffix and an extension.
func (x Index) Stems(suffix string) []string {
	return x.matching(suffix, Stem)
}

func (x Index) matching(suffix string, form func(string) string) (found []string) {
	for _, name := range x[indexKey(suffix)] {
		if rest, ok := strings.CutSuffix(form(name), suffix); ok && (rest == "" || strings.HasSuffix(rest, "/")) {
			found = append(found, name)
		}
	}
	return found
}

// Stem returns name without its extension.
func Stem(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

// Below reports whether name is dir or lies in it.
func Below(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return dir == "." || ok && (rest == "" || rest[0] == '/')
}

// Within reports whether any folder on the way to name passes test.
func Within(name string, test func(folder string) bool) bool {
	for folder := range strings.SplitSeq(path.Dir(name), "/") {
		if test(folder) {
			return true
		}
	}
	return false
}

// Vendored reports whether a folder of this name holds other people's code.
var Vendored = lazy.Set("vendor vendored third_party third-party thirdparty node_modules bower_components Pods")

var (
	codeExtension = lazy.Set(`.go .ts .tsx .mts .cts .js .jsx .mjs .cjs .py .pyi .rs .rb .java .kt .kts .swift .c .h .cc .cpp .hpp .cs
		.php .scala .ex .exs .dart .lua .zig .vue .svelte .astro .sh .bash .zsh .fish .nu .ps1 .sql .proto
		.cxx .hh .m .mm .hs .ml .clj .erl .fs .groovy .pl .r .jl .nim .gd .sol .rake`)
	proseExtension  = lazy.Set(".md .mdx .mdc .markdown .rst .adoc .cursorrules .windsurfrules .clinerules")
	binaryExtension = lazy.Set(`.png .jpg .jpeg .gif .webp .ico .icns .svg .pdf .zip .gz .tgz .zst .wasm .woff .woff2 .ttf .otf .mp3 .mp4
		.mov .wav .db .sqlite .bin .exe .dll .so .dylib .a .jar .class .pyc .map .lockb`)
	recordExtension = lazy.Set(".jsonl .ndjson .snap .golden .log .har .patch .diff")
	recordFolder    = lazy.Set("testdata fixtures __fixtures__ cassettes snapshots __snapshots__ mock mocks __mocks__")
	lockFile        = lazy.Set("package-lock.json pnpm-lock.yaml npm-shrinkwrap.json go.sum go.work.sum")
	sensitive       = lazy.Regexp(`(?i)(^|/)(\.env[^/]*|[^/]*\.(env|pem|key|p12|pfx|jks|keystore|kdbx|tfvars|tfstate)|id_(rsa|` +
		`dsa|ecdsa|ed25519)[^/]*|` +
		`\.(npmrc|netrc|pypirc|pgpass|htpasswd|git-credentials|mcp\.json|dev\.vars)|settings\.local\.json|` +
		`[^/]*(secret|credential|password)s?(\.[^/]*)?\.(json|ya?ml|toml|txt|ini|conf|cfg|properties)|secrets?|credentials)$|(^|` +
		`/)\.(git|ssh|aws|gnupg|secrets)/`)
)

// IsCode reports whether name is source code, by its extension.
func IsCode(name string) bool { return codeExtension(path.Ext(name)) }

// IsProse reports whether name is a document, by its extension.
func IsProse(name string) bool { return proseExtension(strings.ToLower(path.Ext(name))) }

// IsRecord reports whether name holds recorded text, such as a log, a snapshot or a
// test's data. A name lives on there long after the code has dropped it.
func IsRecord(name string) bool {
	return recordExtension(path.Ext(name)) || !IsCode(name) && Within(name, recordFolder)
}

var testName = lazy.Regexp(`(?i:(^|[/_.-])(tests?|specs?|e2e|examples?|fixtures?|testdata|mocks?)([/_.-]|$))|[a-z]Tests?[./]`)

// IsTest reports whether name is a test, an example, or something that only those use.
// The folders of a Java package such as com.example are none.
func IsTest(name string) bool { return testName().MatchString(exampleDomain.Replace(name)) }

var exampleDomain = strings.NewReplacer("com/example", "com", "org/example", "org")

// IsLock reports whether name is a package manager's lock file.
func IsLock(name string) bool { return lockFile(path.Base(name)) || path.Ext(name) == ".lock" }

// IsBinary reports whether name is an image, an archive or the like, by its extension.
func IsBinary(name string) bool { return binaryExtension(strings.ToLower(path.Ext(name))) }

// Sensitive reports whether a file of this name usually holds credentials.
func Sensitive(name string) bool { return sensitive().MatchString(name) }

// IsPersonal reports whether name holds one user's own instructions.
func IsPersonal(name string) bool { return strings.EqualFold(path.Base(name), "CLAUDE.local.md") }

func isErrno(err error, numbers ...syscall.Errno) bool {
	return slices.ContainsFunc(numbers, func(number syscall.Errno) bool { return errors.Is(err, number) })
}
