// Package doctor finds what is wrong with an installation. It uses no network,
// and mends nothing.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"plugdeck/host/internal/catalog"
	"plugdeck/host/internal/hooks"
	"plugdeck/host/internal/jobs"
	"plugdeck/host/internal/kernel"
	"plugdeck/host/internal/models"
	"plugdeck/host/internal/supervisor"
	"plugdeck/proto"
	"plugdeck/sdk"
	"plugdeck/sdk/mask"
)

// checksTimeout bounds one plugin's own checks, which may read a large database.
const checksTimeout = 2 * time.Minute

// Level says how much a finding matters.
type Level string

// The levels. Only Wrong fails the command.
const (
	OK    Level = "ok"
	Note  Level = "note"
	Wrong Level = "wrong"
)

// LevelOf returns the level of a plugin's own check or tile.
func LevelOf(status proto.DoctorResult_Check_Status) Level {
	levels := map[proto.DoctorResult_Check_Status]Level{proto.DoctorResult_Check_STATUS_OK: OK, proto.DoctorResult_Check_STATUS_WARNING: Note}
	return cmp.Or(levels[status], Wrong)
}

// Finding is one line of the report.
type Finding struct {
	Level   Level  `json:"level"`
	Subject string `json:"subject"`
	Text    string `json:"text"`
}

type report struct {
	*kernel.Kernel
	findings []Finding
}

func (r *report) add(level Level, subject, format string, args ...any) {
	r.findings = append(r.findings, Finding{level, subject, mask.Text(fmt.Sprintf(format, args...))})
}

// Examine runs every check.
func Examine(ctx context.Context, k *kernel.Kernel) []Finding {
	r := &report{Kernel: k}
	c, err := k.Load(ctx, kernel.Loading{Wait: supervisor.StartTimeout + time.Second})
	if err != nil {
		r.add(Wrong, "configuration", "%v", err)
	} else if _, err := os.Stat(k.UserFile); err != nil {
		r.add(OK, "configuration", "the defaults, since there is no %s", k.UserFile)
	} else {
		r.add(OK, "configuration", "%s", k.UserFile)
	}
	r.data(ctx)
	if c != nil {
		r.plugins(ctx, c)
		r.registration(ctx, c)
		r.providers(c)
	}
	r.background(ctx)
	return r.findings
}

func (r *report) data(ctx context.Context) {
	err := os.MkdirAll(r.DataDir, 0o700)
	if err == nil {
		err = canWrite(r.DataDir)
	}
	if err != nil {
		r.add(Wrong, "data", "%s cannot be written (%v): make room, mend its rights, or set PLUGDECK_DATA_DIR", r.DataDir, err)
		return
	}
	if info, err := os.Stat(r.DataDir); err == nil && info.Mode().Perm()&0o077 != 0 {
		r.add(Note, "data", "others can list %s, though not read what is in it: chmod 700 it", r.DataDir)
	}
	if kind := networkDisk(r.DataDir); kind != "" {
		r.add(Note, "data", "%s is on a network disk (%s), where locks are unreliable and databases can be damaged: "+
			"set PLUGDECK_DATA_DIR to a local folder", r.DataDir, kind)
	}
	if err := r.Store.Check(ctx); err != nil {
		r.add(Wrong, "data", "%v", err)
	} else {
		r.add(OK, "data", "%s", r.DataDir)
	}
}

func canWrite(dir string) error {
	probe, err := os.CreateTemp(dir, ".probe")
	if err != nil {
		return err
	}
	defer os.Remove(probe.Name())
	_, err = probe.Write(make([]byte, 64<<10))
	return errors.Join(err, probe.Close())
}

// plugins starts each one, since a cached manifest proves only that it once ran.
func (r *report) plugins(ctx context.Context, c *catalog.Catalog) {
	faults := make([]error, len(c.Plugins))
	var starting sync.WaitGroup
	for i, plugin := range c.Plugins {
		faults[i] = plugin.Err
		if plugin.Config.On() && plugin.Err == nil {
			starting.Go(func() { _, faults[i] = plugin.Process.Describe(ctx) })
		}
	}
	starting.Wait()
	for i, plugin := range c.Plugins {
		switch {
		case !plugin.Config.On():
			r.add(OK, plugin.Name, "switched off")
		case faults[i] != nil:
			r.add(Wrong, plugin.Name, "%v", faults[i])
		default:
			r.add(OK, plugin.Name, "starts, and has %d tools", len(c.ToolsOf(plugin)))
			r.grants(plugin)
			r.ownChecks(ctx, c, plugin)
		}
	}
	for _, problem := range c.Refusals() {
		r.add(Wrong, "tools", "%v", problem)
	}
	for _, tool := range c.Tools {
		if err := schemaFault(tool.Declared); err != nil {
			r.add(Wrong, tool.Plugin.Name, "%v", err)
		}
	}
}

// ownChecks reports the checks that a plugin makes itself.
func (r *report) ownChecks(ctx context.Context, c *catalog.Catalog, plugin *catalog.Plugin) {
	if !plugin.Manifest.GetHasDoctor() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, checksTimeout)
	defer cancel()
	invocation := &proto.Invocation{Target: &proto.Invocation_Doctor{Doctor: &proto.Empty{}}}
	outcome, err := r.Invoke(ctx, c, plugin, invocation, kernel.Caller{Door: sdk.DoorCommand})
	if err != nil {
		r.add(Wrong, plugin.Name, "its checks could not be made: %v", err)
	}
	for _, check := range outcome.GetDoctor().GetChecks() {
		text := string(check.GetMessage())
		if fix := string(check.GetFix()); fix != "" {
			text = strings.TrimSuffix(text, ".") + ": " + fix
		}
		r.add(LevelOf(check.GetStatus()), plugin.Name, "%s", text)
	}
}

func (r *report) grants(plugin *catalog.Plugin) {
	for _, name := range plugin.Manifest.GetEnv() {
		if !slices.Contains(plugin.Config.Env, name) {
			r.add(Note, plugin.Name, "it wants the variable %s: to grant it, add it to plugins.%s.env", name, plugin.Name)
		}
	}
	if plugin.Manifest.GetModels() && !plugin.Config.Models {
		r.add(Note, plugin.Name, "it wants the model service: to grant it, set plugins.%s.models to true", plugin.Name)
	}
}

func (r *report) providers(c *catalog.Catalog) {
	providers, err := r.Models(c.Config).Providers()
	if err != nil {
		r.add(Wrong, "models", "%v", err)
		return
	}
	var ready []string
	for _, p := range providers {
		if _, configured := c.Config.Models.Providers[p.Name]; p.Ready && !p.OnlyByName {
			ready = append(ready, fmt.Sprintf("%s (%s)", p.Name, p.Detail))
		} else if configured {
			r.add(Note, "models", "%s is not ready: %s", p.Name, p.Detail)
		}
	}
	if len(ready) == 0 {
		r.add(Note, "models", "no provider is set up, so whatever needs a model is idle: see plugdeck key list%s", models.Offer(providers))
	} else {
		r.add(OK, "models", "%s", strings.Join(ready, ", "))
	}
}

// background reports the past failures of hooks and jobs, as notes.
func (r *report) background(ctx context.Context) {
	const recent = 24 * time.Hour
	for _, job := range jobs.All(r.JobsDir()) {
		status, err := job.Status(ctx)
		subject := "job " + status.Plugin + " " + status.Name
		switch here := status.Dir != "" && r.At(status.Dir).Project == r.Project; {
		case err != nil:
			r.add(Note, "jobs", "%v", err)
		case status.Error != "" && (here || time.Since(status.Finished) < recent):
			r.add(Note, subject, "failed in %s at %s: %s\n%s", status.Dir, status.Finished.Format(time.DateTime), status.Error, tail(job.Log()))
		case here && status.Active:
			r.add(OK, subject, "is at work, and logs to %s", job.Log())
		case here:
			r.add(OK, subject, "last ran at %s, and logs to %s", status.Finished.Format(time.DateTime), job.Log())
		}
	}
	if info, err := os.Stat(hooks.Log()); err == nil && time.Since(info.ModTime()) < recent {
		r.add(Note, "hooks", "one failed in the last day.\n%s", tail(hooks.Log()))
	}
}

func tail(path string) string {
	const shown = 5
	content, _ := os.ReadFile(path)
	lines := strings.Split(strings.TrimSpace(string(content)), "\n")
	return "The end of " + path + ":\n  " + strings.Join(lines[max(0, len(lines)-shown):], "\n  ")
}

// Registration is the part of [Examine] that asks how Claude Code is told of plugdeck.
func Registration(ctx context.Context, k *kernel.Kernel, c *catalog.Catalog) []Finding {
	r := &report{Kernel: k}
	r.registration(ctx, c)
	return r.findings
}
