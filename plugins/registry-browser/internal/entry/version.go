package entry

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/plugins/registry-browser/internal/record"
	"plugdeck/sdk/claude"
)

// place is where an entry's arguments name its package.
type place struct {
	target record.Target
	// index is that of the argument, and flag what precedes the package in it, such as "--package=".
	index int
	flag  string
	// requirement says that a Python package is written here as NAME==VERSION.
	requirement bool
}

// Target returns the package or the address that an entry runs from. Its name
// is empty for a program that is simply on this machine.
func Target(s claude.Server) record.Target {
	if s.URL != "" {
		return record.ParseTarget("remote", s.URL)
	}
	target := locate(s).target
	if i, flag := versionOption(s, target); i >= 0 {
		target.Version = strings.TrimPrefix(s.Args[i], flag)
	}
	return target
}

// OwnArguments returns the arguments that follow an entry's package.
func OwnArguments(s claude.Server) []string {
	at := locate(s)
	if at.target.Name == "" {
		return nil
	}
	return s.Args[at.index+1:]
}

func locate(s claude.Server) place {
	words := append([]string{s.Command}, s.Args...)
	if len(words) > 2 && strings.EqualFold(words[0], "cmd") && strings.EqualFold(words[1], "/c") {
		words = words[2:]
	}
	command := strings.TrimSuffix(filepath.Base(words[0]), ".cmd")
	runner, args, ok := runnerOf(command, words[1:])
	for i := 0; ok && i < len(args); i++ {
		flag, value, joined := strings.Cut(args[i], "=")
		isFlag := strings.HasPrefix(flag, "-")
		switch {
		case !isFlag:
			value = args[i]
		case !joined && runner.TakesValue(flag) && i+1 < len(args):
			i++
			value = args[i]
		}
		if isFlag && !runner.NamesPackage(flag) {
			continue
		}
		if strings.HasPrefix(value, ".") || strings.HasPrefix(value, "/") {
			break
		}
		return place{
			target: record.ParseTarget(runner.Kind, value), index: len(s.Args) - len(args) + i, flag: strings.TrimSuffix(args[i], value),
			requirement: isFlag || command == "pipx" || strings.ContainsAny(value, "=<>~!"),
		}
	}
	return place{}
}

// versionOption finds the value of dnx's --version. It returns the index of that
// argument, or -1, and what precedes the version in it.
func versionOption(s claude.Server, target record.Target) (index int, flag string) {
	if target.Kind != "nuget" {
		return -1, ""
	}
	options := s.Args
	if end := slices.Index(options, "--"); end >= 0 {
		options = options[:end]
	}
	for i, option := range options {
		if strings.HasPrefix(option, "--version=") {
			return i, "--version="
		}
		if i > 0 && options[i-1] == "--version" {
			return i, ""
		}
	}
	return -1, ""
}

// Pin returns the one argument to change, and its new text, so that an entry runs
// this version of its package. The package's name stays as the user spelt it.
func Pin(s claude.Server, version string) (index int, argument string, err error) {
	at, now := locate(s), Target(s).Version
	// A repository, a file or an alias in the version's place is other code than the registry's.
	isElsewhere := at.target.Kind != "oci" && strings.ContainsAny(now, ":/")
	if isElsewhere || strings.Contains(now, "${") {
		return 0, "", fmt.Errorf("it runs %s, whose version is not simply a release's: edit the entry", quote(at.target.String()))
	}
	if i, flag := versionOption(s, at.target); i >= 0 {
		return i, flag + version, nil
	}
	at.target.Version = version
	if at.target.Kind == "pypi" && at.requirement && !strings.Contains(s.Args[at.index], "@") {
		return at.index, at.flag + at.target.Name + "==" + version, nil
	}
	return at.index, at.flag + at.target.String(), nil
}
