package models

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/sashabaranov/go-openai"
)

// Check learns whether the provider can be reached and takes the key, or whether its program is there and signed in.
func (s *Service) Check(ctx context.Context, name string) error {
	providers, err := s.Providers()
	if err != nil {
		return err
	}
	provider, model, err := choose(providers, name, true)
	if err != nil {
		return err
	}
	if provider.isCodex {
		return provider.checkCodex(ctx, s.config.IdleTimeout)
	}
	if provider.IsProgram() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, s.config.IdleTimeout)
	defer cancel()
	failed := s.checkKey(ctx, provider, model)
	if failed == nil {
		return nil
	}
	return errors.New(masker(providers)(strings.TrimSpace(failed.explain(provider, model))))
}

func (s *Service) checkKey(ctx context.Context, provider Provider, model string) *failure {
	if provider.keyPath != "" {
		return provider.get(ctx, provider.keyPath)
	}
	if failed := provider.get(ctx, "/models"); failed != nil || provider.key == "" {
		return failed
	}
	keyless := provider
	keyless.key = ""
	if refusal := keyless.get(ctx, "/models"); refusal != nil && refusal.status != 0 {
		return nil
	}
	// The list of models is public, so only a request for an answer shows whether the key is good.
	shortest := request{
		provider: provider, model: model, limit: 1,
		messages: []openai.ChatCompletionMessage{{Role: openai.ChatMessageRoleUser, Content: "Hi"}},
	}
	err := shortest.send(ctx, s.config.IdleTimeout, &reply{onText: func(string) {}, affords: func(int64) bool { return false }})
	if err == nil {
		return nil
	}
	switch failed := failureOf(err); failed.kind() {
	case badKey, forbidden, region, offline, dropped, overloaded:
		return failed
	}
	return nil // A provider looks at the key before anything else.
}

// get requests a path below the base URL, and reads only the status.
func (p Provider) get(ctx context.Context, path string) *failure {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.BaseURL+path, nil)
	if err != nil {
		return failureOf(err)
	}
	if p.key != "" {
		request.Header.Set("Authorization", "Bearer "+p.key)
	}
	response, err := (&transport{provider: p}).Do(request)
	if err != nil {
		return failureOf(err)
	}
	defer response.Body.Close()
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") {
		return &failure{known: notAnAPI}
	}
	return nil
}
