// Package tests drives the real executables, as Claude Code and a person at a
// terminal do. A new command-line case is a new script in testdata.
package tests
