// Package e2e tests plugdeck with real outside programs: the Claude Code client,
// Chromium, the MCP conformance suite and llama.cpp. Its tests need the build
// tag e2e, and scripts/e2e, which installs those programs and takes the network away.
package e2e
