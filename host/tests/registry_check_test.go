package tests

import (
	"testing"

	"plugdeck/host/internal/rig"
)

func TestACheckedServerGetsTheUsersEnvironmentOnlyWithTheGrant(t *testing.T) {
	t.Parallel()
	m := rig.New(t)
	m.Env = append(m.Env, "COLOUR=teal", "PLUGDECK_HTTP_TOKEN=the-dashboards-own-token")
	m.Write(m.Home+"/.claude.json", `{"mcpServers":{"mine":{"command":"sh","args":["-c","echo $COLOUR and ${#PLUGDECK_HTTP_TOKEN} >&2"]}}}`)
	contains(t, m.Run("", "registry-browser", "check").Stdout, "teal and 0")

	m.Configure("plugins:\n  registry-browser: {whole_env: false}\n")
	contains(t, m.Run("", "registry-browser", "check").Stderr, "set plugins.registry-browser.whole_env to true")
}
