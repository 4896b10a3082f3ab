package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"plugdeck/host/internal/doctor"
	"plugdeck/host/internal/kernel"
	"plugdeck/host/internal/terminal"
)

var levelStyles = map[doctor.Level]string{doctor.OK: "green", doctor.Note: "yellow", doctor.Wrong: "red"}

func (a *app) doctor() *cobra.Command {
	command := &cobra.Command{Use: "doctor", Short: "Say what is wrong, and how to mend it", Args: between(0, 0)}
	asJSON := jsonFlag(command)
	command.RunE = a.run(func(ctx context.Context, k *kernel.Kernel, _ []string) error { return examine(ctx, k, *asJSON) })
	return command
}

func examine(ctx context.Context, k *kernel.Kernel, asJSON bool) error {
	findings := doctor.Examine(ctx, k)
	if asJSON {
		if err := printJSON(map[string][]doctor.Finding{"findings": findings}); err != nil {
			return err
		}
	} else {
		for _, f := range findings {
			level := terminal.Styled(levelStyles[f.Level], fmt.Sprintf("%-5s", f.Level))
			fmt.Println(level, terminal.Harmless(f.Subject+": "+strings.ReplaceAll(f.Text, "\n", "\n      ")))
		}
	}
	if slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Level == doctor.Wrong }) {
		return exitStatus(1)
	}
	return nil
}
