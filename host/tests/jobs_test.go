package tests

import (
	"os"
	"sync"
	"testing"

	"plugdeck/host/internal/rig"
	"plugdeck/sdk"
)

func runs(m *rig.Machine) string { return rig.Call[map[string]string](m, "scan", "{}")["runs"] }

func TestAJobOutlivesItsHostAndRunsOnceAcrossWindows(t *testing.T) {
	m := withFixture(t, "")
	m.Write("hold", "")
	c := m.Serve(legacy, "{}")
	call[struct{}](t, c, "start_job", "{}")
	_ = c.Command.Process.Kill()
	rig.Await(t, "the first run", func() bool { return runs(m) == "1" })

	var windows sync.WaitGroup
	for range 6 {
		windows.Go(func() { m.Run("", "call", "start_job") })
	}
	windows.Wait()
	if status := rig.Call[sdk.JobStatus](m, "job_status", "{}"); !status.Active || runs(m) != "1" {
		t.Fatalf("during the run the status is %+v, after %s runs", status, runs(m))
	}
	_ = os.Remove(m.Path("hold"))
	m.AwaitJobs()
	if status := rig.Call[sdk.JobStatus](m, "job_status", "{}"); status.Active || status.Finished.IsZero() || status.Error != "" || runs(m) != "2" {
		t.Errorf("six requests during a run ended as %+v, after %s runs", status, runs(m))
	}
}

func TestDoctorShowsAFailedJobWithItsLog(t *testing.T) {
	m := withFixture(t, "")
	m.Write("fail", "")
	m.Must("call", "start_job")
	m.AwaitJobs()
	contains(t, m.Must("doctor"), "job fixture count: failed", "the job was told to fail", "the job ended")
}
