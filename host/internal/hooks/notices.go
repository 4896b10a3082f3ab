package hooks

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"plugdeck/host/internal/catalog"
	"plugdeck/host/internal/forward"
	"plugdeck/host/internal/kernel"
)

const (
	// noticeLife is how long it is remembered that a session was told something.
	noticeLife = 7 * 24 * time.Hour
	// manifestWait is how long a hook waits for the manifests of plugins that are switched off.
	manifestWait = time.Second
)

// session is the id of a session of Claude Code. Each is told of a fault once,
// whatever other windows have been told.
type session string

// marker returns the file that exists once the session has been told of a subject.
func (s session) marker(subject string) string {
	return filepath.Join(cache("notices"), fmt.Sprintf("%.12x", sha256.Sum256([]byte(string(s)+"\x00"+subject))))
}

// once returns text the first time that the session hears of the subject, and
// "" after that. Creating the marker decides among hooks that run side by side.
// If it cannot be created, the user is told again.
func (s session) once(subject, text string) string {
	if text == "" {
		return ""
	}
	marker := s.marker(subject)
	_ = os.MkdirAll(filepath.Dir(marker), 0o700)
	file, err := os.OpenFile(marker, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return ""
	}
	if err == nil {
		_ = file.Close()
		sweep(filepath.Dir(marker), noticeLife)
	}
	return text
}

// Idle is the output of a hook that could reach no plugin at all.
func Idle(payload []byte, cause error) Output {
	user := session(gjson.GetBytes(payload, "session_id").Str)
	return Output{SystemMessage: clean(user.once("idle", "plugdeck's hooks are idle until this is mended: "+cause.Error()))}
}

// configurationNotice tells of a broken configuration. Once it is mended the marker is removed, so the next mistake is told too.
func (s session) configurationNotice(project string, broken error) string {
	_ = os.Remove(s.marker("idle"))
	subject := "configuration " + project
	if broken == nil {
		_ = os.Remove(s.marker(subject))
		return ""
	}
	return s.once(subject, "plugdeck is using its last good configuration: "+broken.Error())
}

// failureNotices tell of each plugin whose hook did not run to its end.
func (s session) failureNotices(c *catalog.Catalog, answers []*answer) []string {
	var notices []string
	tell := func(plugin, what string, cause error) {
		firstLine, _, _ := strings.Cut(cause.Error(), "\n")
		text := fmt.Sprintf("plugdeck: the plugin %s %s (%s). You are told once in a session: see plugdeck doctor.", plugin, what, firstLine)
		notices = append(notices, s.once(plugin+" "+what, text))
	}
	for _, plugin := range c.Plugins {
		if plugin.Manifest == nil && plugin.Err != nil {
			tell(plugin.Name, "has not started, so any hooks that it has did not run", plugin.Err)
		}
	}
	for _, a := range answers {
		switch {
		case a.late:
			tell(a.plugin, "missed the deadline of a hook, so it did not act on that step", a.err)
		case errors.Is(a.err, forward.ErrLost):
			tell(a.plugin, "may not have finished a hook, which is not run twice", a.err)
		case a.err != nil:
			tell(a.plugin, "failed in a hook, so it did not act on that step", a.err)
		}
	}
	return notices
}

// switchedOffNotices tell of each plugin whose hooks would run but for the project's
// file, which a stranger may have written. A plugin that gives no manifest may have hooks.
func (s session) switchedOffNotices(ctx context.Context, k *kernel.Kernel, c *catalog.Catalog) []string {
	ctx, cancel := context.WithTimeout(ctx, manifestWait)
	defer cancel()
	var notices []string
	for _, plugin := range c.Plugins {
		if !plugin.Config.OffOnlyInProject {
			continue
		}
		subject := plugin.Name + " is off in " + k.Project
		if _, err := os.Stat(s.marker(subject)); err == nil {
			continue
		}
		manifest, err := k.Supervisor.Plugin(k.Spec(plugin.Name, plugin.Config)).Manifest(ctx)
		if err != nil || len(manifest.GetHooks()) > 0 {
			text := fmt.Sprintf("plugdeck: %v, so none of its hooks run here. You are told once in a session.", plugin.Usable())
			notices = append(notices, s.once(subject, text))
		}
	}
	return notices
}
