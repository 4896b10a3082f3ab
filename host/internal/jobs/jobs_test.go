package jobs

import (
	"os/exec"
	"testing"
	"time"
)

func TestARunnerThatEndsBeforeItsRunLeavesAFailure(t *testing.T) {
	job := In(t.TempDir(), "notes", "tidy", "/project")
	if err := job.Request(t.Context(), "/project/dir", exec.Command("false")); err != nil {
		t.Fatal(err)
	}
	status, err := job.Status(t.Context())
	for ; err == nil && status.Active; status, err = job.Status(t.Context()) {
		time.Sleep(5 * time.Millisecond)
	}
	want := Status{Plugin: "notes", Name: "tidy", Dir: "/project/dir", Finished: status.Finished, Error: "its process ended before the run began"}
	if err != nil || status != want || status.Finished.IsZero() {
		t.Errorf("got %+v, %v", status, err)
	}
}
