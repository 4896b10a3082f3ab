package checks

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/markdown"
	"plugdeck/plugins/sidecar/internal/repo"
)

// abandonedAfter is how long an unfinished plan may lie untouched.
const abandonedAfter = 30 * 24 * time.Hour

var (
	openStep = lazy.Regexp(`(?m)^[ \t]*((?:[-*+]|\d+\.) )?\[ \] +\S`)
	// statusLine is "Status: Draft", in any emphasis, or a row of a table.
	statusLine    = lazy.Regexp(`(?im)^\W*status[*_ ]*[:|–—-][^\w\n]*(\w[\w -]*)`)
	statusHeading = lazy.Regexp(`(?i)^\W*status\W*$`)
	// headHeading opens a section that speaks of the whole plan.
	headHeading = lazy.Regexp(`(?i)^\W*(status|overview|summary|metadata|context)\b`)
	openWords   = lazy.Regexp(`(?i)^(draft|propos|plann|pending|open|active|approved|ready|to ?do|wip|in[ _-](progress|review)|` +
		`under ?way|ongoing|started|not |partial|blocked|paused|on hold)`)
	firstWords = lazy.Regexp(`\w[\w -]*`)
	doneWords  = lazy.Regexp(`(?i)^(done|complete|implemented|shipped|finished|merged|closed|cancel|abandoned|superseded|archived|rejected)`)
	doneFolder = lazy.Set("done completed archive archived")
)

// statusOf returns what a plan says of itself: in its front matter, under its title, or in a
// section on the whole plan. In any other section, a status is that of one step.
func statusOf(plan *instructions.File) string {
	if plan.Header.Status != "" {
		return plan.Header.Status
	}
	for _, block := range plan.Blocks {
		text := markdown.ReplaceLoneCR(plan.Source[block.Start:block.End])
		inStep := slices.ContainsFunc(block.Headings, func(h string) bool { return h != plan.Headings[0] && !headHeading().MatchString(h) })
		if block.Fenced || inStep || statusHeading().MatchString(text) {
			continue
		}
		if match := statusLine().FindStringSubmatch(text); match != nil {
			return strings.TrimSpace(match[1])
		} else if slices.ContainsFunc(block.Headings, statusHeading().MatchString) {
			return strings.TrimSpace(firstWords().FindString(text))
		}
	}
	return ""
}

// openSteps leaves out a code block that names its language, which is a sample.
func openSteps(plan *instructions.File) (steps int) {
	for _, block := range plan.Blocks {
		if block.Language == "" {
			steps += len(openStep().FindAllString(markdown.ReplaceLoneCR(plan.Source[block.Start:block.End]), -1))
		}
	}
	return steps
}

// unfinished reports whether a plan has open steps or says that it is under way.
func unfinished(plan *instructions.File) bool {
	status := statusOf(plan)
	return !repo.Within(plan.Path, doneFolder) && !doneWords().MatchString(status) && (openWords().MatchString(status) || openSteps(plan) > 0)
}

func (c *checker) plans(now time.Time) {
	for _, plan := range c.Files {
		if plan.Kind != instructions.Plan || !unfinished(plan) {
			continue
		}
		info, err := c.Tree.Stat(plan.Path)
		if err != nil {
			continue
		}
		// A checkout gives every file today's date, so an unchanged file goes by its commit.
		touched := info.ModTime()
		if changes := c.Tree.History(c.ctx).Changes(plan.Path); len(changes) > 0 {
			if committed, _ := c.Tree.Git.Blob(c.ctx, changes[0].After); sameWords(committed, plan.Source) {
				touched = changes[0].Commit.Time
			}
		}
		if now.Sub(touched) <= abandonedAfter {
			continue
		}
		state := fmt.Sprintf("has the status %q", statusOf(plan))
		if steps := openSteps(plan); steps > 0 {
			state = fmt.Sprintf("has %d of its steps open", steps)
		}
		c.found.Add(plan, 0, sidecar.Finding{
			Category: sidecar.AbandonedPlan, Severity: sidecar.Low, Check: "plan", Reference: plan.Path,
			Message:  plan.Path + " looks abandoned: finish it, mark it done or delete it",
			Evidence: fmt.Sprintf("it %s and was last changed on %s", state, touched.UTC().Format(time.DateOnly)),
		})
	}
}
