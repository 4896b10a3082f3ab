package entry

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"plugdeck/sdk/claude"
)

// loaderVariable matches the variables that change which code a runner fetches or loads.
var loaderVariable = regexp.MustCompile(`(?i)^(PATH|HOME|NODE_(OPTIONS|PATH|EXTRA_CA_CERTS|TLS_REJECT_UNAUTHORIZED)|PYTHON(PATH|HOME|` +
	`STARTUP)|BASH_ENV|(HTTPS?|ALL)_PROXY|DOTNET_STARTUP_HOOKS|(LD|DYLD|NPM_CONFIG|UV|PIP|DOCKER|NUGET)_.*)$`)

// Risks spells out what an entry allows beyond running the package that it names.
func Risks(s claude.Server) []string {
	if s.URL != "" {
		return remoteRisks(s)
	}
	var risks []string
	target := Target(s)
	if !target.Pinned() {
		risks = append(risks, fmt.Sprintf("Unpinned: %s names no exact version, so what runs can change at any start.", quote(target.String())))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		if loaderVariable.MatchString(name) {
			risks = append(risks, fmt.Sprintf("Sets %s, which can change what code is fetched or loaded.", quote(name)))
		}
	}
	runner, args, ok := runnerOf(s.Command, s.Args)
	for i := 0; ok && i < len(args) && args[i] != "--"; i++ {
		flag, value, joined := strings.Cut(args[i], "=")
		if !strings.HasPrefix(flag, "-") && runner.Kind != "nuget" {
			break
		}
		if runner.Kind == "oci" && strings.HasPrefix(flag, "-v") && len(flag) > 2 {
			flag, value = "-v", args[i][2:]
		} else if !joined && runner.TakesValue(flag) && i+1 < len(args) {
			i++
			value = args[i]
		}
		if risk := flagRisk(runner, flag, value); risk != "" {
			risks = append(risks, risk)
		}
	}
	return risks
}

func flagRisk(runner Runner, flag, value string) string {
	both := quote(flag)
	if value != "" {
		both += " " + quote(value)
	}
	if runner.Kind != "oci" {
		if listed("-c --call --node-options --registry --userconfig --script-shell -w --with --with-editable --with-requirements "+
			"-i --index --index-url --default-index --extra-index-url -f --find-links --overrides --source --add-source --configfile", flag) {
			return fmt.Sprintf("Fetches or runs more than the package itself: %s.", both)
		}
		return ""
	}
	switch {
	case listed("-v --volume --mount --volumes-from", flag):
		return fmt.Sprintf("Mounts files of this machine into the container: %s.", both)
	case listed("--network --net", flag) && (strings.Contains(value, "host") || strings.Contains(value, "${")):
		return fmt.Sprintf("Uses host networking, so the container reaches this machine's local services: %s.", both)
	case listed("-p --publish -P --publish-all", flag):
		return fmt.Sprintf("Opens a port of this machine: %s.", both)
	case listed("--privileged --cap-add --device --security-opt --pid --ipc --uts --userns --cgroupns --env-file --use-api-socket", flag):
		return fmt.Sprintf("Weakens the container's isolation: %s.", both)
	}
	return ""
}

func remoteRisks(s claude.Server) []string {
	var risks []string
	host := "its address"
	address, err := url.Parse(reference.ReplaceAllString(s.URL, "x"))
	if err == nil && address.Host != "" && strings.Contains(s.URL, address.Host) {
		host = address.Host
		if address.Scheme == "http" && !listed("localhost 127.0.0.1 ::1", address.Hostname()) {
			risks = append(risks, "Connects without encryption.")
		}
	}
	if names := Variables(s); len(names) > 0 {
		risks = append(risks, fmt.Sprintf("Sends %s from your environment to %s.", visible(strings.Join(names, ", ")), visible(host)))
	}
	return risks
}
