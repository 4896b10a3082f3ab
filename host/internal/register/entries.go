package register

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/sdk/claude"
	"plugdeck/sdk/edit"
)

const serverKey = "plugdeck"

func ourExecutable(path string) bool { return strings.HasPrefix(filepath.Base(path), "plugdeck") }

func ourServer(server claude.Server) bool {
	return ourExecutable(server.Command) && slices.Contains(server.Args, "serve")
}

// setServer keeps the other keys of an entry that is there, such as the user's env.
func setServer(document []byte, servers claude.Servers, l launch) ([]byte, error) {
	want := claude.Server{Type: "stdio", Command: l.executable, Args: append([]string{"serve"}, l.flags()...)}
	var have claude.Server
	found, err := edit.GetJSON(document, &have, servers.At(serverKey)...)
	switch {
	case err != nil:
		return nil, err
	case !found:
		return edit.SetJSON(document, want, servers.At(serverKey)...)
	case !ourServer(have):
		return nil, fmt.Errorf("it has a server named %s that plugdeck register did not write: remove that first", serverKey)
	}
	if have.Command != want.Command {
		if document, err = edit.SetJSON(document, want.Command, servers.At(serverKey, "command")...); err != nil {
			return nil, err
		}
	}
	if slices.Equal(have.Args, want.Args) {
		return document, nil
	}
	return edit.SetJSON(document, want.Args, servers.At(serverKey, "args")...)
}

func removeServer(document []byte, servers claude.Servers) ([]byte, error) {
	var have claude.Server
	if _, err := edit.GetJSON(document, &have, servers.At(serverKey)...); err != nil || !ourServer(have) {
		return document, err
	}
	return edit.DeleteJSON(document, servers.At(serverKey)...)
}
