package register

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"plugdeck/sdk/claude"
)

// launch is how the client runs us.
type launch struct {
	executable string
	// config is the file that --config names, or empty.
	config string
}

// flags returns the arguments that follow the command's name.
func (l launch) flags() []string {
	if l.config == "" {
		return nil
	}
	return []string{"--config", l.config}
}

func (p Place) launch() (launch, error) {
	if p.Scope == claude.Project { // teammates share these files
		if p.Kernel.NamedFile != "" {
			return launch{}, errors.New("--config names a path on this machine, which would break teammates: " +
				"use --scope local, or set PLUGDECK_CONFIG")
		}
		return launch{executable: "plugdeck"}, nil
	}
	l := launch{executable: p.Kernel.Executable, config: p.Kernel.NamedFile}
	// A link on the PATH outlasts the versioned folder that it points into.
	if link, err := exec.LookPath("plugdeck"); err == nil && filepath.IsAbs(link) && sameFile(link, l.executable) {
		l.executable = link
	}
	if !ourExecutable(l.executable) {
		return launch{}, fmt.Errorf("%s could not be told from other programs' entries later: "+
			"give it a name that starts with plugdeck", l.executable)
	}
	return l, nil
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// hookCommand returns what a scope's hooks run: the small client if it stands beside the executable.
// A list of arguments spares the client a shell. Clients before 2.1 drop that list and give the rest
// to a shell, so it is used only where plugdeck-hook can do without it.
func (l launch) hookCommand(scope claude.Scope) claude.Hook {
	args := slices.Concat(l.flags(), []string{"--scope", string(scope)})
	client := l.executable + "-hook"
	if _, err := os.Stat(client); err != nil || !filepath.IsAbs(client) {
		return l.plainHookCommand(scope)
	}
	if l.config == "" && scope != claude.Local && shellescape.Quote(client) == client {
		return claude.Hook{Command: client, Args: args}
	}
	return claude.Hook{Command: shellescape.QuoteCommand(append([]string{client}, args...))}
}

// plainHookCommand does the same as the small client, and takes longer to start.
func (l launch) plainHookCommand(scope claude.Scope) claude.Hook {
	command := slices.Concat([]string{l.executable, "hook"}, l.flags(), []string{"--scope", string(scope)})
	return claude.Hook{Command: shellescape.QuoteCommand(command)}
}
