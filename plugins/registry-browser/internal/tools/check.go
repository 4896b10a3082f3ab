package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	registrybrowser "plugdeck/plugins/registry-browser"
	"plugdeck/plugins/registry-browser/internal/client"
	"plugdeck/plugins/registry-browser/internal/entry"
	"plugdeck/plugins/registry-browser/internal/probe"
	"plugdeck/sdk"
	"plugdeck/sdk/claude"
	"plugdeck/sdk/fit"
	"plugdeck/sdk/mask"
)

// shownLines is how many of a failed server's last lines are shown.
const shownLines = 15

var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// checkCommand returns the command that checks one entry.
func checkCommand(key string, scope registrybrowser.Scope) string {
	return fmt.Sprintf("plugdeck registry-browser check %s --scope %s", shellescape.Quote(key), scope)
}

// Check starts installed servers one after the other, lists their tools and stops them.
func (t *Tools) Check(ctx context.Context, call *sdk.Call, in registrybrowser.CheckInput) (result registrybrowser.CheckResult, err error) {
	chosen, problems := chooseEntries(call, in)
	if len(chosen) == 0 && len(problems) > 0 {
		return result, errors.New(strings.Join(problems, "; "))
	}
	if len(chosen) == 0 && in.Key != "" {
		return result, fmt.Errorf("there is no server %q to check: plugdeck registry-browser installed gives their keys and scopes", in.Key)
	}
	environment, err := call.Environment(ctx)
	if err != nil {
		return result, err
	}
	variables := map[string]string{}
	for _, variable := range environment {
		name, value, _ := strings.Cut(variable, "=")
		variables[name] = value
	}
	maps.Copy(variables, client.UserVariables())
	result.Problems = problems
	if len(problems) > 0 {
		call.SetExitStatus(1)
	}
	for i, e := range chosen {
		checked := registrybrowser.Checked{Key: e.Key, Scope: registrybrowser.Scope(e.Scope.Name), Runs: summary(e.Written)}
		if isNamed := in.Key != "" && len(chosen) == 1; e.IsOff() && !isNamed {
			checked.Status = registrybrowser.CheckSkipped
			checked.Cause = "It is switched off in Claude Code. To start it all the same: " + checkCommand(e.Key, checked.Scope)
			result.Servers = append(result.Servers, checked)
			continue
		}
		switch err := confirmStart(ctx, call, e); {
		case err == nil:
			call.Progress(float64(i), float64(len(chosen)), "Starting "+fit.Line(e.Key, 64))
			if err := checkOne(ctx, call, e, variables, &checked); err != nil {
				return result, err
			}
		case in.Key != "" || ctx.Err() != nil:
			return result, err
		default:
			checked.Status = registrybrowser.CheckSkipped
			checked.Cause = "A project's entry is started only once you confirm it: " + checkCommand(e.Key, checked.Scope)
		}
		result.Servers = append(result.Servers, checked)
		if checked.Status == registrybrowser.CheckFailed {
			call.SetExitStatus(1)
		}
	}
	return result, nil
}

// chooseEntries returns the entries that the input names. Of those with one key, it takes the one that Claude Code uses.
func chooseEntries(call *sdk.Call, in registrybrowser.CheckInput) (chosen []client.Entry, problems []string) {
	scopes := slices.DeleteFunc(claude.Scopes(), func(name claude.Scope) bool { return in.Scope != "" && name != claude.Scope(in.Scope) })
	all, problems := client.Entries(call, scopes...)
	return slices.DeleteFunc(all, func(e client.Entry) bool { return e.ShadowedBy != "" || in.Key != "" && e.Key != in.Key }), problems
}

// confirmStart asks before a project's entry is started, since it may have come with a stranger's repository.
func confirmStart(ctx context.Context, call *sdk.Call, e client.Entry) error {
	if e.Scope.Name != claude.Project || entry.Validate(e.Written) != nil {
		return nil
	}
	masked, hidden := entry.Redact(e.Written)
	server, action := entry.Read(masked), "run this, with your rights and your environment"
	if server.URL != "" {
		action = "connect to this"
	}
	text := fmt.Sprintf("Check %q from this project's %s?\n\nThe check will %s:\n  %s",
		e.Key, e.Scope.Path, action, strings.Join(entry.Lines(server), "\n  "))
	if len(hidden) > 0 {
		text += "\n! Text that looks like a secret is not shown here, and could be a command. Read it in the file before you agree."
	}
	for _, risk := range entry.Risks(server) {
		text += "\n! " + risk
	}
	if names := entry.Variables(entry.Read(e.Written)); len(names) > 0 {
		text += "\n! It is given your values of " + fit.Line(strings.Join(names, ", "), 2000) + "."
	}
	return call.Confirm(ctx, text)
}

// checkOne fills in the result for one server, and keeps it for the next check to compare with.
func checkOne(ctx context.Context, call *sdk.Call, e client.Entry, variables map[string]string, checked *registrybrowser.Checked) error {
	if err := entry.Validate(e.Written); err != nil {
		checked.Status = registrybrowser.CheckFailed
		checked.Cause = "Claude Code cannot use it: " + err.Error() + "."
		return nil
	}
	target := entry.Target(entry.Decode(e.Written))
	last, err := e.LastCheck(ctx, target)
	if err != nil {
		return err
	}
	server, unset := entry.Expand(entry.Read(e.Written), variables)
	offer, printed, err := probe.Run(ctx, server, call.Project, entry.Inherited(variables))
	if ctx.Err() != nil {
		return ctx.Err()
	}
	hide, unsetNote := secretsHider(e.Written, variables), ""
	if len(unset) > 0 {
		unsetNote = "Not set here: " + fit.Line(strings.Join(unset, ", "), 300) + ". Set each in the environment that Claude Code starts in."
	}
	if withheld := entry.Withheld(entry.Read(e.Written), variables); len(withheld) > 0 {
		checked.Warnings = append(checked.Warnings, "Claude Code keeps these from this server, and fills them in as empty: "+
			fit.Line(strings.Join(withheld, ", "), 300)+". If it should have such a value, put that in a variable of another name.")
	}
	switch {
	case errors.Is(err, probe.ErrWebSocket):
		checked.Status, checked.Cause = registrybrowser.CheckSkipped, sentence(err.Error())
		return nil
	case errors.Is(err, probe.ErrSignIn) && len(unset) == 0: // It leaves no flag, since Claude Code may be signed in.
		checked.Status, checked.Cause = registrybrowser.CheckFailed, sentence(err.Error())
		last.Revision, last.Cause = "", ""
		return e.SaveCheck(ctx, target, last)
	case err != nil:
		checked.Status, checked.Output = registrybrowser.CheckFailed, lastLines(hide(printed))
		checked.Cause = strings.TrimSpace(unsetNote + " " + sentence(fit.Line(hide(err.Error()), 500)))
	default:
		checked.Status = registrybrowser.CheckOK
		if unsetNote != "" {
			checked.Warnings = append(checked.Warnings, unsetNote)
		}
		if len(offer.Dropped) > 0 {
			checked.Warnings = append(checked.Warnings, `Claude Code leaves out these tools, whose inputSchema lacks "type": "object": `+
				fit.Line(hide(strings.Join(offer.Dropped, ", ")), 300)+".")
		}
		checked.Tools, checked.Tokens = costOf(e.Key, offer, hide)
		current := digestOf(offer)
		checked.Changes = changes(last, current, hide)
		current.Tokens, current.Changes = checked.Tokens, checked.Changes
		last = current
	}
	last.At = time.Now()
	last.Revision = client.Revision(e.Written)
	last.Cause = checked.Cause
	return e.SaveCheck(ctx, target, last)
}

func sentence(text string) string {
	return strings.ToUpper(text[:1]) + strings.TrimSuffix(text[1:], ".") + "."
}

// secretsHider masks what a server says. It knows the secrets that the server was given, whatever their shape.
func secretsHider(written json.RawMessage, variables map[string]string) func(string) string {
	const shortest = 6
	var secrets []string
	for _, given := range []map[string]string{variables, entry.Read(written).Env, entry.Read(written).Headers} {
		for name, value := range given {
			if assignment := name + ": " + value; len(value) >= shortest && mask.Text(assignment) != assignment {
				secrets = append(secrets, value, strings.TrimPrefix(value, "Bearer "))
			}
		}
	}
	for _, name := range entry.Variables(entry.Read(written)) {
		if value := variables[name]; len(value) >= shortest && !strings.HasPrefix(value, "/") { // A path helps to find the fault.
			secrets = append(secrets, value)
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range slices.DeleteFunc(secrets, func(secret string) bool { return secret == "" }) {
		pairs = append(pairs, secret, mask.Marker)
	}
	replacer := strings.NewReplacer(pairs...)
	return func(text string) string { return mask.Text(replacer.Replace(text)) }
}

// lastLines leaves out blank lines and the frames of a stack trace, which would push its message out of view.
func lastLines(printed string) []string {
	var lines []string
	for line := range strings.Lines(printed) {
		if !strings.HasPrefix(line, "    at ") && strings.TrimSpace(line) != "" {
			lines = append(lines, line)
		}
	}
	lines = lines[max(0, len(lines)-shownLines):]
	for i, line := range lines {
		lines[i] = fit.Line(colourCode.ReplaceAllString(line, ""), 300)
	}
	return lines
}
