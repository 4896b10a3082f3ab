package entry

import (
	"maps"
	"path"
	"slices"
	"strings"

	"plugdeck/sdk/claude"
)

// Claude Code publishes no list of the variables that it keeps from servers. These patterns were observed with version 2.1.358.
const (
	// uninherited are not in a local server's environment.
	uninherited = `CLAUDE_CODE_OAUTH_TOKEN CLAUDE_TRUSTED_DEVICE_TOKEN CLAUDE_CHROME_TAB_GROUP_KEY CLAUDE_CODE_HOST_AUTH_* OTEL_*`
	// keptFromAll are Claude Code's own credentials, which read as empty in any entry.
	keptFromAll = uninherited + ` CLAUDE_CODE_OAUTH_REFRESH_TOKEN CLAUDE_CODE_MESSAGING_TOKEN CLAUDE_CODE_HOST_CREDS_FILE
		CLAUDE_SESSION_INGRESS_TOKEN_FILE MCP_CLIENT_SECRET MCP_XAA_IDP_CLIENT_SECRET SELF_HOSTED_RUNNER_*`
	// keptFromRemote read as empty in a url or a header: the credentials of model providers, clouds, package registries, CI and proxies.
	keptFromRemote = keptFromAll + ` CLAUDE_CODE_*TOKEN* CLAUDE_CODE_*KEY* CLAUDE_CODE_*AUTH* CLAUDE_CODE_CLIENT_CERT CCR_*TOKEN*
		ANTHROPIC_API_KEY ANTHROPIC_AWS_API_KEY ANTHROPIC_FOUNDRY_API_KEY ANTHROPIC_*TOKEN* ANTHROPIC_CUSTOM_HEADERS
		AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_BEARER_TOKEN_BEDROCK AWS_CONTAINER_* AWS_WEB_IDENTITY_TOKEN_FILE
		AZURE_CLIENT_SECRET AZURE_CLIENT_CERTIFICATE_* AZURE_PASSWORD AZURE_FEDERATED_TOKEN_FILE IDENTITY_HEADER MSI_SECRET
		GOOGLE_APPLICATION_CREDENTIALS GOOGLE_GHA_CREDS_PATH GOOGLE_OAUTH_ACCESS_TOKEN CLOUDSDK_AUTH_ACCESS_TOKEN
		VAULT_TOKEN CONSUL_HTTP_TOKEN NOMAD_TOKEN
		NPM_TOKEN NODE_AUTH_TOKEN NUGET_AUTH_TOKEN CARGO_REGISTR*_TOKEN GEM_HOST_API_KEY BUNDLE_*__* COMPOSER_AUTH GOAUTH GOPROXY
		PYPI_*TOKEN TWINE_USERNAME TWINE_PASSWORD FLIT_PASSWORD HATCH_INDEX_AUTH POETRY_HTTP_BASIC_* POETRY_PYPI_TOKEN_*
		PIP_*INDEX_URL UV_*INDEX UV_*INDEX_URL UV_PUBLISH_PASSWORD UV_PUBLISH_TOKEN ANACONDA_API_TOKEN CONAN_LOGIN_USERNAME* CONAN_PASSWORD*
		ACTIONS_ID_TOKEN_* ACTIONS_RUNTIME_* ALL_INPUTS DEFAULT_WORKFLOW_TOKEN OVERRIDE_GITHUB_TOKEN SONAR_TOKEN SLACK_WEBHOOK_URL
		SSH_SIGNING_KEY GIT_CONFIG_PARAMETERS GIT_CONFIG_KEY_* GIT_CONFIG_VALUE_* HTTP_PROXY HTTPS_PROXY ALL_PROXY`
)

// matchesAny ignores letter case, and the prefix under which GitHub Actions passes a step's inputs.
func matchesAny(patterns, name string) bool {
	name = strings.TrimPrefix(strings.ToUpper(name), "INPUT_")
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		matches, _ := path.Match(pattern, name) // The patterns are well formed.
		return matches
	})
}

// Withheld returns the variables that an entry names and that Claude Code fills in as empty.
func Withheld(s claude.Server, variables map[string]string) []string {
	return slices.DeleteFunc(Variables(s), func(name string) bool {
		if s.URL != "" {
			return !matchesAny(keptFromRemote, name)
		}
		_, isSet := variables[name]
		return !isSet || !matchesAny(keptFromAll, name)
	})
}

// Inherited returns the variables that Claude Code passes on to a local server.
func Inherited(variables map[string]string) map[string]string {
	inherited := maps.Clone(variables)
	maps.DeleteFunc(inherited, func(name, _ string) bool { return matchesAny(uninherited, name) })
	return inherited
}
