package entry

import (
	"regexp"
	"slices"
	"strings"
)

// dockerFamily matches the options of docker run that come in families.
var dockerFamily = regexp.MustCompile(`^--(blkio|cpu|cpuset|device|dns|health|memory|network)(-|$)`)

// Runner is the program that fetches and starts one type of package.
type Runner struct {
	// Kind is the package type.
	Kind    string
	Command string
	// Each is a list of flags, with spaces between. switches take no value,
	// options take one, and selectors take the package.
	switches, options, selectors string
}

// RunnerFor returns the runner of a package type.
func RunnerFor(kind string) (Runner, bool) {
	switch kind {
	case "npm":
		return Runner{
			Kind: kind, Command: "npx", selectors: "-p --package",
			switches: "-y --yes -q --quiet -s --silent --no --no-install --offline --prefer-offline --prefer-online --ignore-scripts " +
				"--ignore-existing --legacy-peer-deps --no-update-notifier --no-audit --no-fund --force --bun",
			options: "-c --call --node-options --registry --cache --loglevel --prefix --userconfig --script-shell --omit --include --before",
		}, true
	case "pypi":
		return Runner{
			Kind: kind, Command: "uvx", selectors: "--from --spec",
			switches: "-q --quiet -n --no-cache --isolated --offline --refresh --reinstall -U --upgrade --native-tls --no-config --no-progress " +
				"--no-build --no-binary --no-index --no-env-file --compile-bytecode --managed-python --no-managed-python --no-python-downloads",
			options: "-p --python -w --with --with-editable --with-requirements -i --index --index-url --default-index --extra-index-url " +
				"--index-strategy -f --find-links --prerelease --resolution --exclude-newer --constraints --overrides --cache-dir " +
				"--python-preference --refresh-package --env-file --directory --link-mode --torch-backend",
		}, true
	case "oci":
		return Runner{
			Kind: kind, Command: "docker",
			switches: "-i --interactive -t --tty -it -ti -d --detach -itd -dit --rm --init --privileged --read-only -P --publish-all " +
				"--no-healthcheck --oom-kill-disable -q --quiet --sig-proxy --use-api-socket",
			options: "-a --attach --add-host --annotation --cap-add --cap-drop --cgroup-parent --cgroupns --cidfile -c --cpus --device " +
				"--domainname " +
				"--entrypoint -e --env --env-file --expose --gpus --group-add -h --hostname --ip --ip6 --ipc --isolation -l --label --label-file " +
				"--link --log-driver --log-opt --mac-address -m --mount --name --net --oom-score-adj --pid --pids-limit --platform -p --publish " +
				"--pull --restart --runtime --security-opt --shm-size --stop-signal --stop-timeout --storage-opt --sysctl --tmpfs --ulimit " +
				"-u --user --userns --uts -v --volume --volume-driver --volumes-from -w --workdir",
		}, true
	case "nuget":
		return Runner{
			Kind: kind, Command: "dnx",
			switches: "-y --yes --prerelease --allow-roll-forward --interactive --ignore-failed-sources --no-http-cache --disable-parallel",
			options:  "--version --source --add-source --configfile -v --verbosity",
		}, true
	}
	return Runner{}, false
}

// launchers gives, for each command that runs a package, the package's type and the word that has to follow the command.
var launchers = map[string]struct{ kind, verb string }{
	"npx": {kind: "npm"}, "bunx": {kind: "npm"}, "pnpm": {"npm", "dlx"}, "yarn": {"npm", "dlx"},
	"uvx": {kind: "pypi"}, "pipx": {"pypi", "run"},
	"docker": {"oci", "run"}, "podman": {"oci", "run"},
	"dnx": {kind: "nuget"},
}

// runnerOf returns the runner that a command line starts, and the arguments that the runner reads.
func runnerOf(command string, args []string) (runner Runner, rest []string, ok bool) {
	launcher := launchers[command]
	if launcher.verb != "" {
		if len(args) == 0 || args[0] != launcher.verb {
			return Runner{}, nil, false
		}
		args = args[1:]
	}
	runner, ok = RunnerFor(launcher.kind)
	return runner, args, ok
}

// IsSwitch reports whether flag is the runner's and takes no value.
func (r Runner) IsSwitch(flag string) bool { return listed(r.switches, flag) }

// NamesPackage reports whether flag's value is the package to run.
func (r Runner) NamesPackage(flag string) bool { return listed(r.selectors, flag) }

// TakesValue reports whether flag is the runner's and takes a value.
func (r Runner) TakesValue(flag string) bool {
	return listed(r.options, flag) || r.NamesPackage(flag) || r.Kind == "oci" && dockerFamily.MatchString(flag)
}

func listed(list, flag string) bool { return slices.Contains(strings.Fields(list), flag) }
