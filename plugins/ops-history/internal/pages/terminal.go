package pages

import (
	"html/template"
	"regexp"

	terminal "github.com/buildkite/terminal-to-html/v3"

	"plugdeck/sdk/fit"
	"plugdeck/sdk/mask"
)

// escapeCode matches a terminal's control sequence. Its group is the m of one that sets a colour.
var escapeCode = regexp.MustCompile(`\x1b(?:\[[0-9;]*(m)|\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)?|[ -/]*[0-~]?)`)

// coloured shows what a command printed. Only its colours are kept of the control sequences,
// and not even those if it has a secret, which a colour could split so that it is not masked.
func coloured(output string) template.HTML {
	plain := escapeCode.ReplaceAllString(output, "")
	if plain == output || mask.Text(plain) != plain {
		return template.HTML(template.HTMLEscapeString(fit.Text(plain, shownText))) //nolint:gosec // It has just been escaped.
	}
	coloursOnly := escapeCode.ReplaceAllStringFunc(fit.Text(output, shownText), func(code string) string {
		if escapeCode.FindStringSubmatch(code)[1] == "" {
			return ""
		}
		return code
	})
	return template.HTML(terminal.Render([]byte(coloursOnly))) //nolint:gosec // The library escapes the text.
}
