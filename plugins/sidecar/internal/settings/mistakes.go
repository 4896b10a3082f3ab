package settings

import (
	"cmp"
	"errors"
	"fmt"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/sdk/mask"
)

// permissionModes are the values of defaultMode.
const permissionModes = "default manual acceptEdits plan auto dontAsk delegate bypassPermissions"

// mistakes returns the settings that do nothing, or not what they seem to.
func mistakes(document []byte, known Known) (risks []Risk) {
	add := func(severity sidecar.Severity, subject, why string) {
		risks = append(risks, Risk{Severity: severity, Subject: mask.Text(subject), Why: mask.Text(why), Rule: -1, IsMistake: true})
	}
	if key := repeatedKey(document); key != "" {
		add(sidecar.High, key, "The key is there twice. Claude Code reads only the last, and ignores all that is in the first: merge them.")
	}
	for _, rule := range slices.Concat(known.Permissions.Deny, known.Permissions.Ask) {
		if why := ineffective(rule); why != "" {
			add(sidecar.Medium, rule, "It stops nothing. "+why)
		}
	}
	if mode := known.Permissions.DefaultMode; mode != "" && !slices.Contains(strings.Fields(permissionModes), mode) {
		add(sidecar.High, "defaultMode: "+mode, "That is no mode. Write default, acceptEdits, plan, auto, dontAsk or bypassPermissions.")
	}
	hooks, _ := Hooks(document) // Read reports a document that does not parse.
	for _, hook := range hooks {
		faults := []error{checkEvent(hook.Event), checkMatcher(hook.Matcher)}
		if hook.Type == "http" {
			faults = append(faults, checkURL(hook.Runs))
		}
		if fault := cmp.Or(faults...); fault != nil {
			add(sidecar.Medium, strings.TrimSpace(hook.Event+" hook "+strconv.Quote(hook.Matcher)), "It never runs: "+fault.Error()+".")
		}
	}
	return risks
}

func checkRuns(form HookForm) error {
	runs := strings.TrimSpace(form.Runs)
	if runs == "" {
		return fmt.Errorf("the hook needs a %s", runsKey(form.Type))
	} else if form.Type == "http" {
		return checkURL(runs)
	}
	return nil
}

// addressStart is all that is checked of a URL, since the rest may hold variables or a masked secret.
var addressStart = lazy.Regexp(`^https?://[^\s/?#:]\S*$`)

func checkURL(address string) error {
	if !addressStart().MatchString(address) {
		return errors.New("an http hook needs a URL that begins with http:// or https://, and then names a host")
	}
	return nil
}

// permissionRule matches a matcher that is written as a permission rule, such as Bash(git *). A group of alternatives is none.
var permissionRule = lazy.Regexp(`(?:^|\|)(Bash|PowerShell|Read|Edit|Write|WebFetch|Agent|Task|Skill)\([^|?]*\)(?:$|\|)`)

// checkMatcher refuses a matcher that can match no name. Of faults of syntax it
// refuses only what JavaScript's patterns refuse too: they allow more than Go's.
func checkMatcher(matcher string) error {
	if rule := permissionRule().FindStringSubmatch(matcher); rule != nil {
		return fmt.Errorf("a matcher sees only the tool's name, and is no permission rule: write %s", rule[1])
	} else if matcher != strings.TrimSpace(matcher) {
		return errors.New("the matcher has a space at one end, which no name has")
	}
	broken := []syntax.ErrorCode{
		syntax.ErrMissingParen, syntax.ErrUnexpectedParen, syntax.ErrMissingBracket, syntax.ErrMissingRepeatArgument, syntax.ErrTrailingBackslash,
	}
	var fault *syntax.Error
	if _, err := syntax.Parse(matcher, syntax.Perl); matcher != "*" && errors.As(err, &fault) && slices.Contains(broken, fault.Code) {
		return fmt.Errorf("the matcher is not a pattern such as Write|Edit or mcp__.*: %s", fault.Code)
	}
	return nil
}
