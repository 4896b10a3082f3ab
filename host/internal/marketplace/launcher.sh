#!/bin/sh
# Runs the executable of this name that was built for this machine.
case "$(uname -sm)" in
"Linux x86_64") platform=linux_amd64 ;;
"Linux aarch64" | "Linux arm64") platform=linux_arm64 ;;
"Darwin x86_64") platform=darwin_amd64 ;;
"Darwin arm64") platform=darwin_arm64 ;;
*) platform=none ;;
esac
launcher=$0
[ ! -L "$launcher" ] || launcher=$(readlink -f "$launcher")
executable="${launcher%/*}/../libexec/$platform/${launcher##*/}"
if [ ! -x "$executable" ]; then
	echo "This copy of plugdeck has no executable for $(uname -sm)." >&2
	exit 1
fi
exec "$executable" "$@"
