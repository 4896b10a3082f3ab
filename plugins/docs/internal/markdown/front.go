package markdown

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	anyKey    = regexp.MustCompile(`(?m)^[\s-]*[\pL_][\pL\d_.-]*\s*[:=]`)
	titleLine = regexp.MustCompile(`(?mi)^title\s*[:=][ \t]*(.*)$`)
)

// FrontTitle returns the title that front matter gives, if any.
func FrontTitle(front string) string {
	line := titleLine.FindStringSubmatch(front)
	if line == nil {
		return ""
	}
	var fields struct{ Title string }
	if yaml.Unmarshal([]byte(front), &fields) != nil || fields.Title == "" {
		// TOML, or YAML with the common slip of an unquoted colon.
		fields.Title = strings.Trim(line[1], `"' `)
	}
	return strings.Join(strings.Fields(fields.Title), " ")
}

// FrontText returns the values of front matter, without their keys.
func FrontText(front string) string {
	if front == "" {
		return ""
	}
	return anyKey.ReplaceAllString(titleLine.ReplaceAllString(front, ""), "") + "\n"
}
