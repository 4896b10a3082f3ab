package dashboard

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"plugdeck/host/internal/catalog"
	"plugdeck/host/internal/kernel"
	"plugdeck/host/internal/models"
	"plugdeck/host/internal/register"
	"plugdeck/proto"
)

const (
	pluginsTitle       = "Plugins"
	pluginsDescription = "What is switched on, what each plugin offers and has logged, and what the models have cost."
	usageDays          = 14
	logLines           = 40
)

type pluginCard struct {
	*catalog.Plugin
	Description string
	Tools       []*catalog.Tool
	PID         int
	Log         string
}

type pluginsPage struct {
	Plugins   []pluginCard
	Providers []models.Provider
	Usage     []models.Row
	Days      int
	Limit     float64
	Errors    []error
}

func (d *dashboard) showPlugins(w http.ResponseWriter, r *http.Request) {
	c := d.live.Catalog()
	page := pluginsPage{Days: usageDays, Limit: c.Config.Models.DailyLimitUSD, Errors: c.Refusals()}
	for _, plugin := range c.Plugins {
		card := pluginCard{Plugin: plugin, Description: d.manifestOf(plugin).GetDescription(), Tools: c.ToolsOf(plugin)}
		if plugin.Process != nil {
			pid, log := plugin.Process.Status()
			card.PID, card.Log = pid, strings.Join(log[max(0, len(log)-logLines):], "\n")
		}
		page.Plugins = append(page.Plugins, card)
	}
	service := d.live.Models(c.Config)
	var providersErr, usageErr error
	page.Providers, providersErr = service.Providers()
	page.Usage, usageErr = service.Usage(r.Context(), usageDays)
	slices.Reverse(page.Usage)
	page.Errors = slices.DeleteFunc(append(page.Errors, providersErr, usageErr), func(err error) bool { return err == nil })
	d.renderOwn(w, r, frame{Title: pluginsTitle, Description: pluginsDescription}, "plugins.html", page)
}

// manifestOf also knows a plugin that is off, if its manifest is still in the cache. It starts none.
func (d *dashboard) manifestOf(plugin *catalog.Plugin) *proto.Manifest {
	if plugin.Manifest != nil {
		return plugin.Manifest
	}
	return d.live.Supervisor.Cached(d.live.Spec(plugin.Name, plugin.Config))
}

func (d *dashboard) switchPlugin(r *http.Request, form url.Values, _ kernel.Caller) (*proto.PageResult, error) {
	name, state := form.Get("plugin"), form.Get("action")
	if state != "on" && state != "off" {
		return nil, fmt.Errorf("the page %s has no action %q", pluginsTitle, state)
	}
	if err := d.live.Switch(r.Context(), name, state == "on"); err != nil {
		return nil, err
	}
	_, err := register.SyncAll(r.Context(), d.live.Kernel)
	d.live.Refresh(r.Context())
	notice := name + " is " + state + ", in every project."
	if plugin, _ := d.live.Catalog().Plugin(name); plugin != nil && state == "off" && len(d.manifestOf(plugin).GetHooks()) > 0 {
		notice += " Its hooks no longer run, so it captures and checks nothing from now on."
	}
	if entry := d.live.Catalog().Config.Plugins[name]; entry.On() != (state == "on") {
		notice = name + " is " + state + " in " + d.live.UserFile +
			", but this project's file or a PLUGDECK_PLUGINS_* variable overrules that here."
	}
	if err != nil {
		notice += " Some registered hooks could not be brought up to date: " + err.Error()
	}
	return &proto.PageResult{Notice: []byte(notice)}, nil
}
