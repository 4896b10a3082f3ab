package markdown

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxFrontMatter is the most that is taken for front matter. More stays in the content.
const maxFrontMatter = 16 << 10

var (
	firstKey  = regexp.MustCompile(`\A(\s*#.*\n)*\s*["']?[\pL_][\pL\d_.-]*["']?\s*[:=](\s|$|")`)
	anyKey    = regexp.MustCompile(`(?m)^[\s-]*[\pL_][\pL\d_.-]*\s*[:=]`)
	titleLine = regexp.MustCompile(`(?mi)^title\s*[:=][ \t]*(.*)$`)
)

// CutFrontMatter splits off the YAML or TOML block that starts a document.
func CutFrontMatter(text string) (front, content string) {
	first, rest, _ := strings.Cut(strings.TrimLeft(text, " \t\n"), "\n")
	if first = strings.TrimSpace(first); first != "---" && first != "+++" {
		return "", text
	}
	at := 0
	for line := range strings.Lines(rest) {
		if at > maxFrontMatter {
			break
		}
		if end := strings.TrimRight(line, " \t\n"); end == first || end == "..." {
			if front = strings.TrimSpace(rest[:at]); front != "" && !firstKey.MatchString(front) {
				break // prose between two rules
			}
			return front, strings.TrimLeft(rest[at+len(line):], "\n")
		}
		at += len(line)
	}
	return "", text
}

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
