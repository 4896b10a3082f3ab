package kernel

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"

	"plugdeck/host/internal/catalog"
	"plugdeck/host/internal/jobs"
	"plugdeck/host/internal/supervisor"
	"plugdeck/proto"
	"plugdeck/sdk"
)

const (
	defaultDeadline = 10 * time.Minute
	// overtime is how long past its deadline a job is waited for.
	overtime = 5 * time.Second
)

func (k *Kernel) job(plugin *catalog.Plugin, name string) (jobs.Job, *proto.Job, error) {
	all := plugin.Manifest.GetJobs()
	i := slices.IndexFunc(all, func(job *proto.Job) bool { return job.GetName() == name })
	if i < 0 {
		return jobs.Job{}, nil, fmt.Errorf("the plugin %s declares no job named %q", plugin.Name, name)
	}
	project := k.Project
	if all[i].GetGlobal() {
		project = ""
	}
	return jobs.In(k.JobsDir(), plugin.Name, name, project), all[i], nil
}

func (k *Kernel) startJob(ctx context.Context, plugin *catalog.Plugin, name string) error {
	job, _, err := k.job(plugin, name)
	if err != nil {
		return err
	}
	runner := exec.Command(k.Executable, "job", plugin.Name, name, k.Dir)
	runner.Env = append(os.Environ(), "PLUGDECK_CONFIG="+k.UserFile, "PLUGDECK_DATA_DIR="+k.DataDir)
	if err := job.Request(ctx, k.Dir, runner); err != nil {
		return fmt.Errorf("start the job %s: %w", name, err)
	}
	return nil
}

func (k *Kernel) jobStatus(ctx context.Context, plugin *catalog.Plugin, name string) (*proto.JobStatus, error) {
	job, _, err := k.job(plugin, name)
	if err != nil {
		return nil, err
	}
	status, err := job.Status(ctx)
	sent := &proto.JobStatus{Active: status.Active, Error: []byte(status.Error)}
	if !status.Finished.IsZero() {
		sent.FinishedMs = status.Finished.UnixMilli()
	}
	return sent, err
}

// ServeJob runs a job in the detached process that startJob starts.
func (k *Kernel) ServeJob(ctx context.Context, pluginName, name string) error {
	lock := jobs.InheritLock()
	_, plugin, err := k.loadForJob(ctx, pluginName)
	if err != nil {
		return err
	}
	job, declared, err := k.job(plugin, name)
	if err != nil {
		return err
	}
	deadline := cmp.Or(time.Duration(declared.GetDeadlineMs())*time.Millisecond, defaultDeadline)
	return job.Serve(ctx, lock, jobs.Work{
		Plugin: pluginName, Name: name, Debounce: time.Duration(declared.GetDebounceMs()) * time.Millisecond,
		Run: func(ctx context.Context, dir string) error {
			started := time.Now()
			err := k.At(dir).runJob(ctx, pluginName, name, deadline)
			took := time.Since(started).Round(time.Millisecond)
			k.Log.Info("the job ended", "plugin", pluginName, "job", name, "dir", dir, "took", took, "error", err)
			return err
		},
	})
}

func (k *Kernel) loadForJob(ctx context.Context, name string) (*catalog.Catalog, *catalog.Plugin, error) {
	c, err := k.Load(ctx, Loading{UseLastGood: true, Wait: supervisor.StartTimeout, SkipSlow: true})
	if err != nil {
		return nil, nil, err
	}
	k.Log.SetLevel(min(k.Log.GetLevel(), hclog.Info)) // the log is a file of its own
	plugin, err := c.Plugin(name)
	if err != nil {
		return nil, nil, err
	}
	return c, plugin, plugin.Usable()
}

// runJob loads the configuration afresh, since the request may be minutes old.
func (k *Kernel) runJob(ctx context.Context, pluginName, name string, deadline time.Duration) error {
	c, plugin, err := k.loadForJob(ctx, pluginName)
	if err != nil {
		return err
	}
	defer k.Supervisor.Keep(nil) // No plugin process is kept while the runner waits for the next request.
	ctx, cancel := context.WithTimeoutCause(ctx, deadline+overtime, fmt.Errorf("the job ran past its deadline of %s", deadline))
	defer cancel()
	invocation := &proto.Invocation{DeadlineMs: time.Now().Add(deadline).UnixMilli(), Target: &proto.Invocation_Job{Job: name}}
	_, err = k.Invoke(ctx, c, plugin, invocation, Caller{Door: sdk.DoorJob})
	return err
}
