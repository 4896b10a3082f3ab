package sdk

import "plugdeck/sdk/fit"

// These names go once the built-in plugins use package fit.
const (
	MaxResult = fit.Result
	PageSize  = fit.Page
)

// Size is [fit.Size].
func Size(value any) int { return fit.Size(value) }

// Fit is the length of [fit.Rows].
func Fit[T any](rows []T, size int) int { return len(fit.Rows(rows, size)) }

// Cut is [fit.Split].
func Cut(text string, size int) (first, rest string) { return fit.Split(text, size) }

// Clip is [fit.Text].
func Clip(text string, size int) string { return fit.Text(text, size) }

// OneLine is [fit.Line].
func OneLine(text string, limit int) string { return fit.Line(text, limit) }
