package supervisor

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

func TestAProgramsChildrenEndWithAHostThatIsKilled(t *testing.T) {
	const asHost = "RUN_AS_HOST"
	output, shared, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()
	if os.Getenv(asHost) != "" {
		const awaitWatcher = `until ps -A -o pgid= -o args= | grep -q "^ *$$ .*[r]ead -r line"; do sleep 0.01; done`
		program := []string{"/bin/sh", "-c", "sleep 120 & " + awaitWatcher + "; echo started; wait"}
		t.Fatal(RunProgram(t.Context(), program, nil, func(cmd *exec.Cmd) { cmd.Stdout = os.Stdout }))
	}
	host := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	host.Env = []string{asHost + "=1", "PATH=/usr/bin:/bin", "HOME=" + t.TempDir()}
	host.Stdout = shared
	if err := host.Start(); err != nil {
		t.Fatal(err)
	}
	_ = shared.Close()
	line, _ := bufio.NewReader(output).ReadString('\n')
	_ = host.Process.Kill()
	_ = host.Wait()

	// The pipe ends once the last process that holds it has.
	_ = output.SetReadDeadline(time.Now().Add(time.Minute))
	if _, err := io.ReadAll(output); line != "started\n" || err != nil {
		t.Errorf("the program printed %q, and waiting for its child gave %v", line, err)
	}
}
