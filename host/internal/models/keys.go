package models

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"plugdeck/internal/bom"
	"plugdeck/sdk/edit"
)

const (
	keysFormat = 1
	maxKey     = 4096
)

// keyFile is the path of the saved keys.
type keyFile string

type savedKeys struct {
	Format int               `json:"format"`
	Keys   map[string]string `json:"keys"`
}

func (f keyFile) parse(content []byte) (map[string]string, error) {
	saved := savedKeys{Format: keysFormat}
	if content != nil && json.Unmarshal(content, &saved) != nil { // The parser's own error is left out, since it might quote a key.
		return nil, fmt.Errorf("%s is damaged and was left as it is: mend it, or move it away and save the keys again", f)
	}
	if saved.Format != keysFormat {
		return nil, fmt.Errorf("%s has format %d and this plugdeck reads format %d: upgrade plugdeck", f, saved.Format, keysFormat)
	}
	if saved.Keys == nil {
		saved.Keys = map[string]string{}
	}
	return saved.Keys, nil
}

func (f keyFile) read() (map[string]string, error) {
	content, err := edit.Read(string(f))
	if err != nil {
		return nil, err
	}
	return f.parse(content)
}

func (f keyFile) update(ctx context.Context, change func(keys map[string]string)) (changed bool, err error) {
	if err := os.MkdirAll(filepath.Dir(string(f)), 0o700); err != nil {
		return false, err
	}
	return edit.Update(ctx, string(f), 0o600, func(old []byte) ([]byte, error) {
		keys, err := f.parse(old)
		if err != nil {
			return nil, err
		}
		change(keys)
		if old == nil && len(keys) == 0 {
			return nil, nil
		}
		return json.MarshalIndent(savedKeys{keysFormat, keys}, "", "  ")
	})
}

// KeyFile returns the path of the saved keys.
func (s *Service) KeyFile() string { return string(s.keys) }

// Provider finds the provider of "provider" or "provider:model", ready or not.
func (s *Service) Provider(name string) (Provider, error) {
	providers, err := s.Providers()
	if err != nil {
		return Provider{}, err
	}
	name, _, _ = strings.Cut(strings.TrimSpace(name), ":")
	return find(providers, name)
}

// SaveKey saves a provider's key, owner-only.
func (s *Service) SaveKey(ctx context.Context, name, key string) error {
	provider, err := s.Provider(name)
	if err != nil {
		return err
	}
	if provider.IsProgram() {
		return fmt.Errorf("%s is a program, which signs in by itself and takes no saved key", provider.Name)
	}
	key = strings.TrimSpace(bom.Decode(key))
	if key == "" || len(key) > maxKey || strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }) {
		return errors.New("that is not a key: a key is one word of at most 4096 ASCII characters")
	}
	_, err = s.keys.update(ctx, func(keys map[string]string) { keys[provider.Name] = key })
	return err
}

// RemoveKey forgets a saved key, and reports whether there was one.
func (s *Service) RemoveKey(ctx context.Context, name string) (bool, error) {
	return s.keys.update(ctx, func(keys map[string]string) { delete(keys, strings.ToLower(name)) })
}
