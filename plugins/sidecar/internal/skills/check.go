package skills

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"plugdeck/plugins/internal/frontmatter"
	"plugdeck/plugins/sidecar/internal/draft"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/markdown"
)

const (
	maxName = 64
	// maxLines is the length that the client's manual advises.
	maxLines = 500
)

// Problem is something wrong with a skill. A fatal one makes the client ignore its front matter.
type Problem struct {
	Fatal bool
	Text  string
}

var goodName = lazy.Regexp(`^[a-z0-9]+(-[a-z0-9]+)*$`)

func checkName(name string) error {
	if len(name) > maxName || !goodName().MatchString(name) {
		return fmt.Errorf("a name has 1 to %d lower-case letters, digits and single hyphens, such as release-notes", maxName)
	}
	return nil
}

// Check returns the problems of source as the SKILL.md in the folder name, the fatal ones first.
func Check(name, source string) (problems []Problem) {
	add := func(fatal bool, format string, args ...any) {
		problems = append(problems, Problem{fatal, fmt.Sprintf(format, args...)})
	}
	source = markdown.NormalizeNewlines(source)
	front := frontmatter.Find(source)
	header, err := instructions.ReadHeader("\n" + source[front.Start:front.End]) // so that an error counts the line of dashes
	switch {
	case front.Body == 0:
		add(false, "it has no front matter, so Claude goes by its first line: put a description between two lines of ---")
	case err != nil:
		add(true, "its front matter does not parse: %v", err)
	case strings.TrimSpace(header.Description) == "":
		add(false, "it has no description, so Claude goes by its first line to know when to use it")
	}
	if header.Name != "" && header.Name != name {
		add(false, "its name, %s, is not that of its folder", header.Name)
	} else if err := checkName(name); err != nil {
		add(false, "%v", err)
	}
	if length := utf8.RuneCountInString(header.Description + header.WhenToUse); length > instructions.MaxDescription {
		add(false, "its description has %d characters, and Claude sees the first %d", length, instructions.MaxDescription)
	}
	if lines := strings.Count(source, "\n"); lines > maxLines {
		add(false, "it has %d lines: keep to %d, and move the rest into files that it links to", lines, maxLines)
	}
	if strings.TrimSpace(source[front.Body:]) == "" {
		add(false, "it has no instructions")
	}
	return problems
}

// Revise returns a skill's source with the changes of an editor. It refuses an
// edit that breaks a working skill; a broken one can be mended in steps.
func Revise(name, source, edited string) (string, error) {
	revised, err := draft.MergeProse(source, edited)
	if err == nil && firstFatal(Check(name, source)) == nil {
		err = firstFatal(Check(name, revised))
	}
	return revised, err
}

func firstFatal(problems []Problem) error {
	if i := slices.IndexFunc(problems, func(p Problem) bool { return p.Fatal }); i >= 0 {
		return errors.New(problems[i].Text)
	}
	return nil
}

func compose(name, description, body string) (string, error) {
	description = strings.Join(strings.Fields(description), " ")
	body = strings.Trim(body, "\n")
	if err := checkName(name); err != nil {
		return "", err
	}
	if length := utf8.RuneCountInString(description); length == 0 || length > instructions.MaxDescription {
		return "", fmt.Errorf("a description has 1 to %d characters: say what the skill does, and when to use it", instructions.MaxDescription)
	}
	front, err := yaml.Marshal(struct{ Name, Description string }{name, description})
	if err != nil {
		return "", err
	}
	return draft.MergeProse("", "---\n"+string(front)+"---\n\n"+body+"\n")
}
