// Command plugdeck-hook is `plugdeck hook` for a window whose host is running. It
// starts in a fraction of the time, and turns into that command when it has to.
package main

import (
	"os"

	"plugdeck/host/internal/forward"
)

func main() {
	forward.Main(os.Args[1:])
}
