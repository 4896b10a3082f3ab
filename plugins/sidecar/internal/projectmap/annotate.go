package projectmap

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"plugdeck/plugins/sidecar/internal/model"
	"plugdeck/sdk/fit"
)

const (
	chunkSize = 25
	parallel  = 4
)

const annotateTask = `Say what each folder of a project is for, in one sentence of at most 12 words. ` +
	`Each line is path|contents|its own description. The path . is the project as a whole.`

// Annotate gives each folder the sentence that known has under its key, and asks
// client, if there is one, about the others. It returns the sentences now in use,
// even with an error: a folder without one keeps what it says of itself.
func (m *Map) Annotate(
	ctx context.Context, client *model.Client, known map[string]string, progress func(done, total int),
) (map[string]string, error) {
	used := map[string]string{}
	var unknown []*Folder
	for _, f := range m.Folders {
		if sentence, ok := known[f.Key()]; ok {
			f.Annotation, used[f.Key()] = sentence, sentence
		} else if client != nil {
			unknown = append(unknown, f)
		}
	}
	var group errgroup.Group
	var mu sync.Mutex
	group.SetLimit(parallel)
	for chunk := range slices.Chunk(unknown, chunkSize) {
		group.Go(func() error {
			if err := annotate(ctx, client, chunk); err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			for _, f := range chunk {
				used[f.Key()] = f.Annotation // a folder that the model passed over is not asked about again
			}
			progress(len(used), len(m.Folders))
			return nil
		})
	}
	return used, group.Wait()
}

func annotate(ctx context.Context, client *model.Client, folders []*Folder) error {
	var material strings.Builder
	for _, f := range folders {
		contents := slices.Clone(f.Files[:min(len(f.Files), 8)])
		for _, dir := range f.Dirs[:min(len(f.Dirs), 5)] {
			contents = append(contents, dir+"/")
		}
		fmt.Fprintf(&material, "%s|%s|%s\n", f.Path, fit.Line(strings.Join(contents, ","), 140), Sentence(f.Hint))
	}
	answer, err := model.Ask[struct {
		Folders []struct {
			Path string `json:"path"`
			Text string `json:"text"`
		} `json:"folders"`
	}](ctx, client, model.Question{Task: annotateTask, Material: material.String()})
	if err != nil {
		return err
	}
	for _, said := range answer.Folders {
		if i := slices.IndexFunc(folders, func(f *Folder) bool { return f.Path == path.Clean(said.Path) }); i >= 0 && Sentence(said.Text) != "" {
			folders[i].Annotation = Sentence(said.Text)
		}
	}
	return nil
}
