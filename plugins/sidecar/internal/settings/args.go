package settings

import (
	"errors"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar/internal/draft"
	"plugdeck/sdk/mask"
)

// flagName returns the name of a flag whose value is the next argument, or nothing.
func flagName(arg string) string {
	if name, ok := strings.CutPrefix(arg, "--"); ok && !strings.Contains(name, "=") {
		return name
	}
	return ""
}

// flagged reports whether an argument is a secret by the flag before it, which masking line by line misses.
func flagged(args []string, i int) bool {
	return i > 0 && flagName(args[i-1]) != "" && !strings.HasPrefix(args[i], "-") && mask.Value(flagName(args[i-1]), args[i]) == mask.Marker
}

func showArgs(args []string) string {
	shown := slices.Clone(args)
	for i := range args {
		if flagged(args, i) {
			shown[i] = mask.Marker
		}
	}
	return draft.Show(strings.Join(shown, "\n"))
}

// readArgs returns the arguments in a field that [showArgs] filled.
func readArgs(hook Hook, text string) ([]string, error) {
	if hook.Type != "command" {
		return nil, errors.New("only a command takes arguments")
	}
	if slices.ContainsFunc(hook.Args, func(arg string) bool { return arg == "" || strings.ContainsAny(arg, "\r\n") }) {
		return nil, errors.New("one of the arguments is empty or has several lines: change them under Settings & Security")
	}
	hidden := map[string][]string{}
	for i, arg := range hook.Args {
		if flagged(hook.Args, i) {
			hidden[hook.Args[i-1]] = append(hidden[hook.Args[i-1]], arg)
		}
	}
	lines := strings.Split(text, "\n")
	for i := 1; i < len(lines); i++ {
		if values := hidden[lines[i-1]]; lines[i] == mask.Marker && len(values) == 1 {
			lines[i] = values[0]
		}
	}
	text, err := draft.Merge(strings.Join(hook.Args, "\n"), strings.Join(lines, "\n"))
	if strings.TrimSpace(text) == "" {
		return nil, err
	}
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' }), err
}
