package models

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"plugdeck/host/internal/config"
)

// The two names that providers have for the limit on an answer.
const (
	maxTokens           = "max_tokens"
	maxCompletionTokens = "max_completion_tokens"
)

// Provider is an endpoint or a program, with the configuration laid over its preset.
type Provider struct {
	Name string
	config.Provider
	// variables may hold its key. The first that is set wins.
	variables []string
	// limitField is its name for the limit on an answer. The other name may be silently ignored.
	limitField string
	// objectOnly says that it refuses a JSON schema, and takes plain JSON mode.
	objectOnly bool
	// strictOnly says that it takes a JSON schema only in strict mode, and refuses plain JSON mode.
	strictOnly bool
	// keyPath is a request that checks the key, where the list of models is public.
	keyPath string
	// query is that of the configured base_url. BaseURL does not hold it, since paths are added to that and errors show it.
	query string
	// isCodex says that its program is the Codex CLI.
	isCodex bool
	// OnlyByName says that it was merely found on this machine, so that it is never a default.
	OnlyByName bool

	key string
	// Ready says that it has a key, or needs none.
	Ready bool
	// Detail says where its key came from, or what it lacks.
	Detail string
}

func presets() []Provider {
	preset := func(name, display, url, model, cheap string, variables ...string) Provider {
		endpoint := config.Provider{DisplayName: display, BaseURL: url, Model: model, CheapModel: cheap}
		return Provider{Name: name, Provider: endpoint, variables: variables}
	}
	openai := preset("openai", "OpenAI", "https://api.openai.com/v1", "gpt-6.1-sol", "gpt-6-luna",
		"CLAUDE_COMMAND_OPENAI_API_KEY", "OPENAI_API_KEY")
	openai.limitField = maxCompletionTokens
	anthropic := preset("anthropic", "Anthropic", "https://api.anthropic.com/v1", "claude-sonnet-5-5", "claude-haiku-5-5",
		"CLAUDE_COMMAND_ANTHROPIC_API_KEY", "ANTHROPIC_API_KEY")
	anthropic.strictOnly = true
	openrouter := preset("openrouter", "OpenRouter", "https://openrouter.ai/api/v1", "openai/gpt-6.1-sol", "deepseek/deepseek-v3.2",
		"OPENROUTER_API_KEY")
	openrouter.keyPath = "/key"
	deepseek := preset("deepseek", "DeepSeek", "https://api.deepseek.com/v1", "deepseek-v4-pro", "deepseek-flash", "DEEPSEEK_API_KEY")
	deepseek.objectOnly = true
	return []Provider{
		openai,
		anthropic,
		preset("gemini", "Gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "gemini-4-argon", "gemini-3.8-flash",
			"GEMINI_API_KEY"),
		openrouter,
		deepseek,
		preset("sdkrouter", "SDKRouter", "https://llm.sdkrouter.com/v1", "@smart", "deepseek/deepseek-v3.2", "SDKROUTER_API_KEY"),
		{Name: codexName},
	}
}

// Providers returns the presets, then the user's own, ready or not.
func (s *Service) Providers() ([]Provider, error) {
	saved, err := s.keys.read()
	if err != nil {
		return nil, err
	}
	providers := presets()
	for _, name := range slices.Sorted(maps.Keys(s.config.Providers)) {
		if !slices.ContainsFunc(providers, func(p Provider) bool { return p.Name == name }) {
			providers = append(providers, Provider{Name: name})
		}
	}
	for i := range providers {
		p := &providers[i]
		set, configured := s.config.Providers[p.Name]
		if len(set.Command) > 0 || p.Name == codexName && set.BaseURL == "" {
			*p = programProvider(p.Name, set)
			p.OnlyByName = !configured
			continue
		}
		p.configure(set)
		p.findKey(saved[p.Name])
	}
	return providers, nil
}

func (p *Provider) configure(set config.Provider) {
	if p.Name == "ollama" {
		p.BaseURL, p.DisplayName = "http://localhost:11434/v1", "Ollama"
	}
	if set.BaseURL != "" && set.Model != "" { // the preset's cheap model may not be there
		p.CheapModel = ""
	}
	address, _, _ := strings.Cut(cmp.Or(set.BaseURL, p.BaseURL), "#")
	address, p.query, _ = strings.Cut(address, "?")
	p.BaseURL = strings.TrimRight(address, "/")
	p.Model = cmp.Or(set.Model, p.Model)
	p.CheapModel = cmp.Or(set.CheapModel, p.CheapModel, p.Model)
	p.DisplayName = cmp.Or(set.DisplayName, p.DisplayName, p.Name)
	p.limitField = cmp.Or(p.limitField, maxTokens)
	if set.APIKeyEnv != "" {
		p.variables = []string{set.APIKeyEnv}
	}
}

func (p *Provider) findKey(saved string) {
	if p.BaseURL == "" {
		p.Detail = fmt.Sprintf("set models.providers.%s.base_url, or its command", p.Name)
		return
	}
	for _, variable := range p.variables {
		if p.key = strings.TrimSpace(os.Getenv(variable)); p.key != "" {
			p.Ready, p.Detail = true, "key from "+variable
			return
		}
	}
	switch {
	case saved != "":
		p.key, p.Ready, p.Detail = saved, true, "saved key"
	case len(p.variables) == 0:
		p.Ready, p.Detail = true, "no key needed"
	default:
		p.Detail = fmt.Sprintf("set %s, or run plugdeck key set %s", p.variables[len(p.variables)-1], p.Name)
	}
}

// Offer points out a provider that is installed and would be used if it were named. It returns "" if there is none.
func Offer(providers []Provider) string {
	if slices.ContainsFunc(providers, func(p Provider) bool { return p.OnlyByName && p.Ready }) {
		return ". The Codex CLI is installed: to use its sign-in, which needs no key, name the provider codex"
	}
	return ""
}

// find returns the provider of a name, ready or not. With no name, it is the first that is ready.
func find(providers []Provider, name string) (Provider, error) {
	i := slices.IndexFunc(providers, func(p Provider) bool {
		isDefault := p.Ready && !p.OnlyByName
		return strings.EqualFold(p.Name, name) || name == "" && isDefault
	})
	if i >= 0 {
		return providers[i], nil
	}
	if name == "" {
		return Provider{}, fmt.Errorf("no model provider is set up: set OPENAI_API_KEY or another provider's key, "+
			"run plugdeck key set PROVIDER, or name an endpoint or a program under models.providers%s", Offer(providers))
	}
	var names []string
	for _, known := range providers {
		names = append(names, known.Name)
	}
	return Provider{}, fmt.Errorf("there is no provider named %q (known: %s): add it under models.providers", name, strings.Join(names, ", "))
}

// choose reads "provider" or "provider:model", and returns a provider that is ready.
func choose(providers []Provider, choice string, cheap bool) (p Provider, model string, err error) {
	name, model, _ := strings.Cut(strings.TrimSpace(choice), ":")
	if p, err = find(providers, name); err != nil {
		return p, "", err
	}
	if !p.Ready {
		return p, "", fmt.Errorf("%s is not set up: %s", p.Name, p.Detail)
	}
	if model == "" && cheap {
		model = p.CheapModel
	}
	if model = cmp.Or(model, p.Model); model == "" {
		return p, "", fmt.Errorf("%s has no model: set models.providers.%[1]s.model, or ask for %[1]s:MODEL", p.Name)
	}
	return p, model, nil
}
