package manifest

import (
	"html"
	"regexp"
	"strings"

	"plugdeck/plugins/sidecar/internal/lazy"
)

// descriptions has, for the manifests that are read by their lines, the pattern of the package's own description.
var descriptions = map[Kind]func() *regexp.Regexp{
	Ruby:     lazy.Regexp(`(?m)^[^#\n]*\.summary\s*=\s*(?:[\w.]+\s*=\s*)?(?:"([^"\n]+)"|'([^'\n]+)')`),
	Mix:      lazy.Regexp(`(?m)^\s*(?:description:|@description)\s*"([^"\n]+)"`),
	Composer: lazy.Regexp(`(?m)^(?:\t| {2,4})"description"\s*:\s*"([^"\\\n]+)"`),
	Gradle:   lazy.Regexp(`(?m)^description\s*=\s*(?:"([^"\n]+)"|'([^'\n]+)')`),
	Maven:    lazy.Regexp(`(?m)^(?:\t| {2,4})<description>([^<]+)<`),
	DotNet:   lazy.Regexp(`<(?:Package)?Description>([^<]+)<`),
}

// descriptionIn returns nothing for a description that is computed.
func descriptionIn(kind Kind, text string) string {
	if descriptions[kind] == nil {
		return ""
	}
	match := descriptions[kind]().FindStringSubmatch(text)
	if match == nil {
		return ""
	}
	description := strings.Join(match[1:], "")
	if strings.Contains(description, "$") || strings.Contains(description, "#{") {
		return ""
	}
	return strings.Join(strings.Fields(html.UnescapeString(description)), " ")
}
