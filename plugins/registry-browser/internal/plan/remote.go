package plan

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	registrybrowser "plugdeck/plugins/registry-browser"
	"plugdeck/plugins/registry-browser/internal/record"
	"plugdeck/sdk/claude"
	"plugdeck/sdk/fit"
)

// unresolved matches what is not an address's own text: a reference, or an input without a value.
var unresolved = regexp.MustCompile(`\$\{[^}]*\}|<[^<>]*>`)

func (f *form) remote(remote record.Remote) (claude.Server, registrybrowser.Outcome) {
	server := claude.Server{Type: "http"}
	if remote.Type == "sse" {
		server.Type = "sse"
	}
	template := strings.TrimSpace(remote.URL)
	if template == "" {
		f.note("The record's address is empty.")
		return server, registrybrowser.Unavailable
	}
	address := slot{Input: record.Input{Value: record.Scalar(template), Variables: remote.Variables, IsRequired: true}, names: []string{"url"}}
	server.URL, _ = f.value(address, escapeInURL)
	for _, parameter := range remote.Query {
		if value, ok := f.value(slot{Input: parameter, names: []string{parameter.Name, parameter.ValueHint}}, nil); ok {
			separator := "?"
			if strings.Contains(server.URL, "?") {
				separator = "&"
			}
			server.URL += separator + url.QueryEscape(parameter.Name) + "=" + escapeInURL("?", value)
		}
	}
	if !isAddress(server.URL) {
		if len(f.used) == 0 {
			f.note("%q is not an http or https address.", fit.Line(server.URL, 300))
			return server, registrybrowser.Unavailable
		}
		f.err = errors.Join(f.err, fmt.Errorf("with these inputs, %q is not an http or https address", fit.Line(server.URL, 300)))
	}
	for _, header := range remote.Headers {
		if header.Name = strings.TrimSpace(header.Name); !httpguts.ValidHeaderFieldName(header.Name) {
			f.note("The header %q has no valid name and was left out.", fit.Line(header.Name, 100))
			continue
		}
		s := slot{Input: header, names: []string{header.Name, header.ValueHint}}
		s.Type, s.IsRepeated = "", false
		if strings.EqualFold(header.Name, "Authorization") {
			s.scheme = scheme(header.Description)
		}
		if value, ok := f.value(s, nil); ok {
			server.Headers = with(server.Headers, header.Name, value)
		}
	}
	return server, registrybrowser.Install
}

// scheme is what goes before the secret in an Authorization header that has no template.
func scheme(description string) string {
	if description = strings.ToLower(description); strings.Contains(description, "basic auth") && !strings.Contains(description, "bearer") {
		return "Basic "
	}
	return "Bearer "
}

func with(values map[string]string, name, value string) map[string]string {
	if values == nil {
		values = map[string]string{}
	}
	values[name] = value
	return values
}

func isAddress(text string) bool {
	if at := unresolved.FindStringIndex(text); at != nil && at[0] == 0 {
		return true
	}
	address, err := url.Parse(unresolved.ReplaceAllString(text, "1"))
	return err == nil && address.Host != "" && (address.Scheme == "http" || address.Scheme == "https")
}

// escapeInURL keeps a value within its part of an address. One that starts the address is its base.
func escapeInURL(before, value string) string {
	_, afterScheme, _ := strings.Cut(before, "://")
	switch {
	case strings.Contains(value, "${"):
		return value
	case before == "":
		return strings.TrimRight(value, "/")
	case strings.Contains(before, "?"):
		return url.QueryEscape(value)
	case afterScheme != "" && strings.Contains(afterScheme, "/"):
		return strings.ReplaceAll(url.PathEscape(value), "%2F", "/")
	}
	return url.PathEscape(value)
}

// localAddress fills a local server's address from its own inputs, as far as they are known.
func (f *form) localAddress(template string) string {
	for _, h := range slices.Backward(placeholders(template)) {
		value := f.answer([]string{h.name})
		if i := slices.IndexFunc(f.inputs, func(in registrybrowser.Input) bool { return strings.EqualFold(in.Name, h.name) }); i >= 0 {
			value = cmp.Or(value, f.inputs[i].Default)
		}
		template = template[:h.start] + cmp.Or(value, "<"+h.name+">") + template[h.end:]
	}
	return template
}
