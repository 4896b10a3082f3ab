// Package setup is sidecar's step of `plugdeck setup`.
package setup

import (
	"context"
	_ "embed" // for the Makefile
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/legacy"
	"plugdeck/plugins/sidecar/internal/model"
	"plugdeck/plugins/sidecar/internal/starter"
	"plugdeck/plugins/sidecar/internal/tasks"
	"plugdeck/plugins/sidecar/internal/workspace"
	"plugdeck/sdk"
	"plugdeck/sdk/claude"
	"plugdeck/sdk/edit"
)

//go:embed makefile.mk
var makefile string

// setup is one run of the set-up step.
type setup struct {
	*workspace.Workspace
	dryRun bool
	result sdk.SetupResult
}

// Run switches the hooks on for this project, writes what is missing and takes over from cmdop-claude.
func Run(ctx context.Context, w *workspace.Workspace, dryRun bool) (sdk.SetupResult, error) {
	s := &setup{Workspace: w, dryRun: dryRun}
	for _, step := range []func(context.Context) error{s.files, s.plansDirectory, s.suppressed, s.importKey, s.offerModel, s.instructions} {
		if err := step(ctx); err != nil {
			return s.result, err
		}
	}
	for _, file := range legacy.Hooks(w.Root) {
		s.note("cmdop-claude's hooks are still in %s: remove them, or both tools will review and inject tasks.", file)
	}
	if current, err := w.State(ctx); dryRun || err != nil || current.Enabled {
		return s.result, err
	}
	return s.result, w.LogChange(ctx, sidecar.Activity{Action: "setup", Detail: "hooks switched on"}, func(s *workspace.State) {
		s.Enabled = true
	})
}

func (s *setup) note(format string, args ...any) {
	s.result.Notes = append(s.result.Notes, fmt.Sprintf(format, args...))
}

func (s *setup) wrote(name string) {
	s.result.Wrote = append(s.result.Wrote, filepath.Join(s.Root, name))
}

// drafted notes an instruction file, which is the user's to commit.
func (s *setup) drafted(name string) {
	s.result.Drafts = append(s.result.Drafts, filepath.Join(s.Root, name))
}

func (s *setup) files(ctx context.Context) error {
	up := strings.Repeat("/..", strings.Count(s.ClaudeDir, "/")+1)[1:]
	for _, file := range []starter.File{
		{Path: s.Own(".gitignore"), Content: workspace.IgnoreAll},
		{Path: path.Join(s.ClaudeDir, "Makefile"), Content: strings.ReplaceAll(makefile, "ROOT", up)},
	} {
		if s.Exists(file.Path) {
			if content, _ := s.Read(file.Path); string(content) == file.Content { // Any other content is the user's.
				s.result.Unchanged = append(s.result.Unchanged, filepath.Join(s.Root, file.Path))
			}
			continue
		}
		s.wrote(file.Path)
		if !s.dryRun {
			if _, err := s.Create(ctx, file.Path, file.Content); err != nil {
				return err
			}
		}
	}
	return nil
}

// plansDirectory keeps plans in the project, for this user, unless any scope has chosen a place.
func (s *setup) plansDirectory(ctx context.Context) error {
	const key = "plansDirectory"
	for _, scope := range claude.Scopes() {
		file, found := claude.Settings(scope, s.Root), false
		document, err := file.Read()
		if err == nil && document != nil {
			found, err = edit.GetJSON(document, new(string), key)
		}
		if err != nil {
			s.note("%s was not set, since %s cannot be read: %v", key, file.Path, err)
		}
		if found || err != nil {
			return nil
		}
	}
	file, folder := claude.Settings(claude.Local, s.Root), path.Join(s.ClaudeDir, "plans")
	s.note("The setting %s = %q in %s has Claude Code keep its plans in this project, where they are checked.",
		key, folder, strings.TrimPrefix(file.Path, s.Root+"/"))
	s.result.Wrote = append(s.result.Wrote, file.Path)
	if s.dryRun {
		return nil
	}
	_, err := file.Update(ctx, func(old []byte) ([]byte, error) { return edit.SetJSON(old, folder, key) })
	return err
}

// stepDone is stored for a step that must not run again.
type stepDone bool

func (stepDone) RecordVersion() int { return 1 }

// once runs step unless it has been done, by the record under key. step reports whether there was anything to do.
func (s *setup) once(ctx context.Context, key string, step func() (bool, error)) error {
	if _, done, err := sdk.Load[stepDone](ctx, s.Call.Bucket, key); done || err != nil {
		return err
	}
	if done, err := step(); !done || err != nil || s.dryRun {
		return err
	}
	return sdk.Save(ctx, s.Call.Bucket, key, stepDone(true))
}

// importKey proposes the key in cmdop.json, and with it the provider that the user chose there.
func (s *setup) importKey(ctx context.Context) error {
	return s.once(ctx, "imported/key", func() (bool, error) {
		key, err := legacy.ReadKey()
		if err != nil {
			s.note("No key was copied: %v", err)
		}
		if key.Secret == "" {
			return false, nil
		}
		s.result.Keys = map[string]string{key.Provider: key.Secret}
		if s.Options.Provider == "" {
			s.result.Options = map[string]any{"provider": key.Provider}
			if key.Model != "" {
				s.result.Options["model"] = key.Model
			}
		}
		return true, nil
	})
}

// offerModel asks a person at a terminal, once, to choose a provider and give its key.
func (s *setup) offerModel(ctx context.Context) error {
	if s.result.Options != nil || s.Options.Provider != "" || s.Model(ctx, false) != nil {
		return nil
	}
	providers, _ := s.Call.Models.Providers(ctx) // a plugin that is not granted models has none
	err := s.once(ctx, "offered/model", func() (bool, error) { return !s.dryRun && providers != nil && s.chooseProvider(ctx, providers), nil })
	if s.result.Options == nil {
		s.note("References are checked without a model. To have one look for contradictions too, save a key with `plugdeck key " +
			"set PROVIDER` and set plugins.sidecar.options.provider.")
	}
	return err
}

// chooseProvider reports whether the person made a choice, be it none.
func (s *setup) chooseProvider(ctx context.Context, providers []sdk.Provider) bool {
	var names []string
	for _, p := range providers {
		names = append(names, p.Name)
	}
	answer, err := s.Call.Ask(ctx, "sidecar can send your instructions and excerpts of your code to a model, to find contradictions.\n"+
		"Name a provider ("+strings.Join(names, ", ")+"), or press Enter for none:")
	answer = strings.ToLower(strings.TrimSpace(answer))
	i := slices.Index(names, answer)
	if err != nil || i < 0 {
		return err == nil && (answer == "" || answer == model.None) // the answer is not repeated: it may be a key
	}
	s.result.Options = map[string]any{"provider": answer}
	if !providers[i].Ready {
		s.prepare(ctx, providers[i])
	}
	return true
}

// prepare asks for a provider's key if that is what it lacks. It may lack a program or an address instead.
func (s *setup) prepare(ctx context.Context, p sdk.Provider) {
	if strings.Contains(p.Detail, "plugdeck key set") {
		key, _ := s.Call.AskSecret(ctx, "Paste its key, or press Enter to give it later:") // no answer is no key
		if key = strings.TrimSpace(key); key != "" {
			s.result.Keys = map[string]string{p.Name: key}
			return
		}
	}
	s.note("Before %s can be used, %s.", p.Name, p.Detail)
}

// instructions runs init in a project that has none. Its failure does not fail the set-up.
func (s *setup) instructions(ctx context.Context) error {
	if starter.Existing(s.Workspace, starter.Main, "AGENTS.md", "CLAUDE.local.md") != nil || s.Exists(path.Join(s.ClaudeDir, "rules")) {
		return nil
	}
	if s.result.Options != nil || s.result.Keys != nil { // they take effect after this step
		s.note("The project has no instructions. Once the model is ready, run `plugdeck sidecar init` to write them.")
		return nil
	}
	if s.dryRun {
		would, err := starter.WouldWrite(ctx, s.Workspace)
		if would {
			s.drafted(starter.Main)
		}
		return err
	}
	result, err := starter.Init(ctx, s.Workspace, false)
	if err != nil {
		s.note("`plugdeck sidecar init` failed: %v", err)
	}
	for _, name := range result.Created {
		s.drafted(name)
	}
	return ctx.Err()
}

// suppressed carries over the entries of suppressed.json. Each keeps its old
// task out of prompts, and silences the findings of ours that its text describes.
func (s *setup) suppressed(ctx context.Context) error {
	name := s.Own("suppressed.json")
	document, err := s.Read(name)
	if err != nil || document == nil {
		return err
	}
	return s.once(ctx, s.Key("imported"), func() (bool, error) {
		old, err := legacy.Suppressed(document, s.Now)
		if err != nil {
			s.note("%s was not imported: %v", name, err)
		}
		if len(old) == 0 {
			return false, nil
		}
		items, findings, err := s.itemsAndFindings(ctx)
		if err != nil {
			return false, err
		}
		silenced, matched := maps.Clone(old), 0
		for id, until := range old {
			described := slices.DeleteFunc(slices.Clone(findings), func(f sidecar.Finding) bool { return !legacy.Describes(items[id], f) })
			for _, f := range described {
				silenced[f.ID] = until
			}
			matched += min(1, len(described))
		}
		s.note("%d of the %d entries in %s match a finding, which stays silenced.", matched, len(old), name)
		if s.dryRun {
			return true, nil
		}
		_, err = s.ChangeState(ctx, func(state *workspace.State) { maps.Copy(state.Silenced, silenced) })
		return true, err
	})
}

// itemsAndFindings returns the text of cmdop-claude's review items by id, and our own findings.
func (s *setup) itemsAndFindings(ctx context.Context) (map[string]string, []sidecar.Finding, error) {
	p, err := s.Project(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer p.Tree.Close()
	items, reviews := map[string]string{}, []string{s.Own("review.md")}
	history, _ := fs.ReadDir(p.Tree.FS(), s.Own("history")) // there may be none
	for _, entry := range history {
		reviews = append(reviews, s.Own("history", entry.Name()))
	}
	for _, name := range reviews {
		text, _ := p.Tree.Read(name) // an unreadable review matches nothing
		maps.Copy(items, legacy.Items(text))
	}
	all, _, err := tasks.List(s.Workspace, "")
	for _, task := range all {
		items[task.SourceItemID] += task.Description + " " + strings.Join(task.ContextFiles, " ")
	}
	result, checkErr := p.Check(ctx, s.Now)
	if err = errors.Join(err, checkErr); err != nil {
		return nil, nil, err
	}
	return items, append(result.Findings.Sorted(), result.Suspects.Sorted()...), nil
}
