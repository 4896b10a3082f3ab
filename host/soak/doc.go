// Package soak uses plugdeck hard: many hosts under random kills, a full disk
// and a read-only home. Its tests need the build tag soak, and Linux. `make soak`
// runs them in a mount namespace of their own.
package soak
