package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"plugdeck/proto"
	"plugdeck/sdk/mask"
)

// describeManifest shows what a plugin offers and asks for, so that the user can judge it.
func describeManifest(manifest *proto.Manifest) string {
	var text strings.Builder
	text.WriteString(strings.Join(strings.Fields(manifest.GetName()+" "+manifest.GetVersion()+" "+manifest.GetDescription()), " "))
	row := func(label string, items ...string) {
		fmt.Fprintf(&text, "\n  %-10s %s", label, cmp.Or(strings.Join(items, ", "), "none"))
	}
	row("tools", each(manifest.GetTools(), (*proto.Tool).GetName)...)
	row("hooks", each(manifest.GetHooks(), func(h *proto.Hook) string { return strings.TrimSpace(h.GetEvent() + " " + h.GetMatcher()) })...)
	if powers := hookPowers(manifest); len(powers) > 0 {
		row("can", powers...)
	}
	row("prompts", each(manifest.GetPrompts(), (*proto.Prompt).GetName)...)
	row("jobs", each(manifest.GetJobs(), (*proto.Job).GetName)...)
	row("pages", each(manifest.GetPages(), (*proto.Page).GetTitle)...)
	row("writes", manifest.GetWrites()...)
	row("variables", each(manifest.GetEnv(), func(name string) string {
		if mask.SecretName(name) {
			return name + " (a secret)"
		}
		return name
	})...)
	if manifest.GetModels() {
		row("models", "yes, at your expense, within the daily limit")
	} else {
		row("models", "no")
	}
	return text.String()
}

// hookPowers lists what the plugin's hooks are in a position to stop or change.
func hookPowers(manifest *proto.Manifest) []string {
	var powers []string
	for _, hook := range manifest.GetHooks() {
		if what := proto.Refusable(hook.GetEvent()); what != "" {
			powers = append(powers, "refuse "+what)
		}
		if hook.GetEvent() == proto.BeforeTool {
			powers = append(powers, "change a tool's input")
		}
	}
	slices.Sort(powers)
	return slices.Compact(powers)
}

func each[T any](items []T, show func(T) string) []string {
	shown := make([]string, len(items))
	for i, item := range items {
		shown[i] = show(item)
	}
	return shown
}
