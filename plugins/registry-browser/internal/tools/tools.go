// Package tools has the handlers of the registry-browser plugin, and prints their results.
package tools

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"

	"plugdeck/plugins/registry-browser/internal/mirror"
	"plugdeck/plugins/registry-browser/internal/record"
	"plugdeck/plugins/registry-browser/internal/registry"
	"plugdeck/sdk"
)

// Tools has a method for each tool.
type Tools struct{}

// Options is the plugin's configuration.
type Options struct {
	OfficialURL string `json:"official_url,omitempty" jsonschema:"The Official MCP Registry, or one with its API; off switches it off"`
	SmitheryURL string `json:"smithery_url,omitempty" jsonschema:"Smithery's API; off switches it off"`
}

// withMirror runs do on the index and the configured registries.
func withMirror[T any](ctx context.Context, call *sdk.Call, do func(*mirror.Mirror) (T, error)) (result T, err error) {
	options, err := sdk.Options[Options](call)
	if err != nil {
		return result, err
	}
	clients := map[record.Source]registry.Client{
		record.Official: {URL: options.OfficialURL},
		record.Smithery: {URL: options.SmitheryURL,
			Key: strings.TrimSpace(cmp.Or(os.Getenv("SMITHERY_API_KEY"), os.Getenv("CLAUDE_CP_SMITHERY_API_KEY")))},
	}
	for source, client := range clients {
		if client.URL == "" || client.URL == "off" {
			delete(clients, source)
		} else if !isHTTP(client.URL) {
			return result, fmt.Errorf("options.%s_url must be an http or https address, or off", source)
		}
	}
	err = mirror.With(ctx, call, clients, func(m *mirror.Mirror) (err error) {
		result, err = do(m)
		return err
	})
	return result, err
}

func isHTTP(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Host != "" && (address.Scheme == "http" || address.Scheme == "https")
}
