package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"plugdeck/sdk"
)

const (
	maxProviders = 16
	// maxChoice keeps provider:model within a file's name, however it is escaped.
	maxChoice = 120
)

// DefaultProviders returns who is asked when a call names nobody: those in the options,
// or else those of claude-command's three providers that have a key.
func DefaultProviders(options Options, known []sdk.Provider) []string {
	if len(options.Providers) > 0 {
		return options.Providers
	}
	return usualProviders(known)
}

func usualProviders(known []sdk.Provider) []string {
	ready := readyProviders(known)
	return slices.DeleteFunc([]string{"gemini", "openai", "anthropic"}, func(name string) bool { return !slices.Contains(ready, name) })
}

// chooseProviders reads a comma-separated list. One that is not set up fails in
// the mission, by name, and is never swapped for another; if none is, nothing begins.
func chooseProviders(ctx context.Context, call *sdk.Call, list string) (names []string, chosen map[string]sdk.Provider, err error) {
	known, err := call.Models.Providers(ctx)
	if err != nil {
		return nil, nil, err
	}
	choices := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r <= ' ' })
	if len(choices) == 0 {
		choices = usualProviders(known)
	}
	chosen = map[string]sdk.Provider{}
	var unready []string
	for _, choice := range choices {
		name, model, _ := strings.Cut(choice, ":")
		name = strings.ToLower(name)
		if choice = strings.TrimSuffix(name+":"+model, ":"); slices.Contains(names, choice) {
			continue
		}
		if len(names) == maxProviders || len(choice) > maxChoice || name == "" {
			return nil, nil, fmt.Errorf("providers takes at most %d names, each provider or provider:model, of at most %d characters",
				maxProviders, maxChoice)
		}
		provider := sdk.Provider{DisplayName: name, Detail: "there is no such provider: add it under models.providers"}
		if i := slices.IndexFunc(known, func(p sdk.Provider) bool { return p.Name == name }); i >= 0 {
			provider = known[i]
		}
		provider.Model = cmp.Or(model, provider.Model)
		if !provider.Ready {
			unready = append(unready, name+": "+provider.Detail)
		}
		names, chosen[choice] = append(names, choice), provider
	}
	if len(unready) == len(names) {
		return nil, nil, nobodyReady(known, unready)
	}
	return names, chosen, nil
}

func nobodyReady(known []sdk.Provider, unready []string) error {
	text := "no provider was named, and none of the usual three has a key: set OPENAI_API_KEY, ANTHROPIC_API_KEY or " +
		"GEMINI_API_KEY, run plugdeck key set PROVIDER, " +
		"or name an endpoint such as ollama, or a program, under models.providers."
	if len(unready) > 0 {
		text = "none of these providers is set up.\n" + strings.Join(unready, "\n")
	}
	ready := readyProviders(known)
	if len(ready) > 0 {
		text += "\nThese are ready, once they are named in providers or in the option providers: " + strings.Join(ready, ", ") + "."
	}
	if slices.Contains(ready, "codex") {
		text += " codex is the installed Codex CLI, which uses its own sign-in and needs no key."
	}
	return errors.New(text)
}

func readyProviders(known []sdk.Provider) (names []string) {
	for _, provider := range known {
		if provider.Ready {
			names = append(names, provider.Name)
		}
	}
	return names
}
