package settings

import (
	"bytes"
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"plugdeck/internal/bom"
	"plugdeck/plugins/sidecar"
	"plugdeck/sdk/mask"
)

// Risk is a setting that gives away more than its owner may think. It holds no secret.
type Risk struct {
	Severity sidecar.Severity
	// Subject is the rule or the key.
	Subject, Why string
	// Rule is the index in permissions.allow, or -1.
	Rule int
	// IsMistake says that the setting does nothing, or not what it seems to.
	IsMistake bool
}

// Audit returns a document's risks, the most severe first. shared says that git may carry it to others.
func Audit(document []byte, shared bool) (risks []Risk) {
	add := func(severity sidecar.Severity, subject, why string) {
		risks = append(risks, Risk{Severity: severity, Subject: mask.Text(subject), Why: why, Rule: -1})
	}
	known, err := Read(document)
	if err != nil {
		add(sidecar.High, "The file", "Claude Code may ignore it, with its deny rules and hooks: "+err.Error()+".")
	}
	risks = append(risks, mistakes(document, known)...)
	if known.Permissions.DefaultMode == "bypassPermissions" {
		add(sidecar.High, "defaultMode: bypassPermissions", "Every tool runs without asking. Keep this for a container or a virtual machine.")
	}
	for i, rule := range known.Permissions.Allow {
		isOverridden := slices.Contains(known.Permissions.Deny, rule) || slices.Contains(known.Permissions.Ask, rule)
		if severity, why := judge(rule); why != "" && !isOverridden {
			risks = append(risks, Risk{severity, mask.Text(rule), mask.Text(why), i, ineffective(rule) != ""})
		}
	}
	for _, dir := range known.Permissions.AdditionalDirectories {
		if everywhere(dir) {
			add(sidecar.High, "additionalDirectories: "+dir,
				"Your keys and all other projects count as part of this one. Name only the folders that it needs.")
		}
	}
	if known.EnableAllProjectMcpServers {
		add(sidecar.Medium, "enableAllProjectMcpServers",
			"Any server that a commit adds to .mcp.json starts without asking. List the ones you trust in enabledMcpjsonServers.")
	}
	for _, key := range secrets(document) {
		if shared {
			add(sidecar.High, key, "A secret in the clear, in a file that git does not ignore. Replace the secret, and set the new "+
				"one in your shell's environment.")
		} else {
			add(sidecar.Medium, key, "A secret in the clear, which any tool that reads this file sees. Set it in your shell's environment instead.")
		}
	}
	order := []sidecar.Severity{sidecar.High, sidecar.Medium, sidecar.Low}
	slices.SortStableFunc(risks, func(a, b Risk) int { return slices.Index(order, a.Severity) - slices.Index(order, b.Severity) })
	return risks
}

// secrets returns the dotted paths of the strings that hold one.
func secrets(document []byte) (keys []string) {
	decoder := jsontext.NewDecoder(bytes.NewReader(bom.Decode(document)), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for previous := ""; ; {
		container, position := decoder.StackIndex(decoder.StackDepth())
		token, err := decoder.ReadToken()
		if err != nil {
			return keys
		}
		if token.Kind() != '"' || container == '{' && position%2 == 0 {
			continue
		}
		// apiKeyHelper and its like name a command, whatever their name suggests.
		value, name := token.String(), decoder.StackPointer().LastToken()
		if strings.HasSuffix(name, "Helper") || strings.HasPrefix(name, "aws") && decoder.StackDepth() == 1 {
			name = ""
		} else if container == '[' && position > 0 && !strings.HasPrefix(value, "-") {
			name = flagName(previous)
		}
		previous = value
		if mask.Value(name, value) != value {
			keys = append(keys, strings.Join(slices.Collect(decoder.StackPointer().Tokens()), "."))
		}
	}
}

// everywhere reports whether a folder or a glob covers the whole home folder.
func everywhere(pattern string) bool {
	home := path.Clean(cmp.Or(os.Getenv("HOME"), "/"))
	dir := path.Clean(strings.TrimRight(pattern, "*/") + "/")
	return pattern != "" && pattern[0] != '*' && (isAny(dir, "/", "~", "$HOME") || strings.HasPrefix(home+"/", dir+"/"))
}

func isAny(word string, words ...string) bool { return slices.Contains(words, word) }
