package modelcheck

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/checks"
	"plugdeck/plugins/sidecar/internal/instructions"
	"plugdeck/plugins/sidecar/internal/markdown"
	"plugdeck/plugins/sidecar/internal/model"
	"plugdeck/plugins/sidecar/internal/repo"
	"plugdeck/sdk/fit"
	"plugdeck/sdk/mask"
)

const fixTask = `You mend one instruction file of a project, to do the task, with the smallest edits. ` +
	`old is text copied exactly from the file, long enough to occur once; an empty old appends new. ` +
	`Name only files, commands and symbols that the material shows. If you do not know what is true now, remove the false part.`

// Brief is what to mend.
type Brief struct {
	Task string
	// Files are those that may be changed. Line, if set, is the place of the fault in the first.
	Files []*instructions.File
	Line  int
	// Sources are other files to show excerpts of.
	Sources []string
	// Folders says to list the project's folders, to find where something went.
	Folders bool
}

// Paths returns every file of which the model would be shown some text.
func (b Brief) Paths() []string {
	paths := slices.Clone(b.Sources)
	for _, file := range b.Files {
		paths = append(paths, file.Path)
	}
	return paths
}

type replacement struct {
	Old string `json:"old"`
	New string `json:"new"`
}

// Fix asks the model for edits to one of the brief's files.
func Fix(ctx context.Context, client *model.Client, p *checks.Project, brief Brief) (*instructions.File, []sidecar.Edit, error) {
	material := model.Section("task", model.Lines(brief.Task), 3000)
	for _, file := range brief.Files {
		lines := model.Lines(file.Source)
		if brief.Line > 0 {
			lines = lines[max(0, min(brief.Line, len(lines))-8):min(len(lines), brief.Line+8)]
		}
		material += "=== instructions: " + file.Path + "\n" + cutBytes(strings.Join(lines, "\n"), perDocument) + "\n"
	}
	for _, name := range brief.Sources[:min(len(brief.Sources), 5)] {
		material += excerpt(p.Tree, name, nil)
	}
	if brief.Folders {
		dirs := slices.DeleteFunc(slices.Clone(p.Tree.Dirs), func(dir string) bool {
			return dir[0] == '.' || repo.Within(dir+"/x", repo.Vendored)
		})
		slices.SortStableFunc(dirs, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
		material += model.Section("folders", dirs, 700)
	}
	answer, err := model.Ask[struct {
		File  string        `json:"file"`
		Edits []replacement `json:"edits"`
	}](ctx, client, model.Question{Task: fixTask, Material: material})
	if err != nil {
		return nil, nil, err
	}
	i := slices.IndexFunc(brief.Files, func(f *instructions.File) bool { return f.Path == path.Clean(answer.File) })
	if i < 0 {
		return nil, nil, fmt.Errorf("the model chose %q, which is not an instruction file of this task", answer.File)
	}
	var edits []sidecar.Edit
	for _, r := range answer.Edits {
		edit, err := place(brief.Files[i].Source, r)
		if err != nil {
			return nil, nil, fmt.Errorf("the model's edit to %s is refused: %w", answer.File, err)
		}
		edits = append(edits, edit)
	}
	return brief.Files[i], edits, nil
}

func cutBytes(text string, size int) string {
	return strings.ToValidUTF8(text[:min(len(text), size)], "")
}

// place turns a replacement into an edit, with the line ends of the text around it.
func place(source string, r replacement) (sidecar.Edit, error) {
	if strings.Contains(r.Old+r.New, mask.Marker) {
		return sidecar.Edit{}, errors.New("it touches a line with a secret")
	}
	old, text := markdown.NormalizeNewlines(r.Old), markdown.NormalizeNewlines(r.New)
	edit := sidecar.Edit{Start: len(source), End: len(source)}
	if strings.TrimSpace(old) == "" {
		if locate(source, text) > 0 || strings.TrimSpace(text) == "" {
			return edit, nil // it is there already
		}
		text = strings.TrimRight(text, "\n") + "\n"
		if source != "" && !strings.HasSuffix(markdown.ReplaceLoneCR(source), "\n") {
			text = "\n" + text
		}
	} else {
		pattern, err := regexp.Compile(strings.ReplaceAll(regexp.QuoteMeta(old), "\n", `\r?\n`))
		if err != nil {
			return edit, err
		}
		matches := pattern.FindAllStringIndex(markdown.ReplaceLoneCR(source), 2)
		if len(matches) != 1 {
			return edit, fmt.Errorf("the text %q is not in the file exactly once", fit.Line(old, 80))
		}
		edit.Start, edit.End = matches[0][0], matches[0][1]
	}
	edit.Text = strings.ReplaceAll(text, "\n", markdown.LineEnd(source, edit.Start))
	return edit, nil
}
