// Package opshistory has the input and result of each tool of ops-history, the
// plugin that shows and undoes what Claude Code did.
package opshistory
