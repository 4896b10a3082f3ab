package archive

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"plugdeck/internal/rawjson"
	"plugdeck/plugins/missions"
	"plugdeck/sdk/edit"
)

// Draft is a mission under way. Its record is on disk from the start, and text
// reaches the stream files as it arrives, so that a kill loses nothing that had.
// It is safe for concurrent use.
type Draft struct {
	mu      sync.Mutex
	record  *Record
	streams map[string]*os.File
	running *flock.Flock
	// unsaved is the first write that failed. The answers are paid for, so the mission goes on.
	unsaved error
}

// Unsaved returns a draft that writes nothing.
func Unsaved(r *Record) *Draft {
	r.Format = Format
	r.Status = missions.Running
	r.Created = time.Now()
	r.Timestamp = r.Created.Format(stampLayout)
	r.ID = fmt.Sprintf("%s-%s-%s", r.Kind, Slug(r.Subject), r.Timestamp)
	r.Results = map[string]missions.Answer{}
	r.Errors = map[string]string{}
	r.Unfinished = map[string]string{}
	r.StreamFiles, r.Writing = map[string]string{}, map[string]int64{}
	return &Draft{record: r, streams: map[string]*os.File{}}
}

// Begin names the mission, and writes its record, its stream files, its summary
// and its line of the index. models gives each provider's.
func (f Folder) Begin(ctx context.Context, r *Record, models map[string]string) (*Draft, error) {
	d := Unsaved(r)
	unlock, err := f.lock(ctx, folderOf(r.Kind), "streams", "missions")
	if err != nil {
		return nil, err
	}
	defer unlock()
	for base, n := r.ID, 1; r.JSONFile == "" || exists(r.JSONFile) || exists(r.SummaryFile); n++ {
		r.ID = numbered(base, n)
		r.JSONFile = f.path(File{Kind: r.Kind, ID: r.ID}.Name())
		r.SummaryFile = f.summaryFile(r.ID)
	}
	if err := d.create(f, models); err != nil {
		d.close()
		for _, stream := range d.streams {
			_ = os.Remove(stream.Name())
		}
		_, _ = os.Remove(r.JSONFile), os.Remove(r.SummaryFile)
		return nil, err
	}
	return d, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (d *Draft) create(f Folder, models map[string]string) (err error) {
	r := d.record
	if r.Thread == "" && (r.Kind == missions.Recon || r.Kind == missions.Review) {
		if r.Thread, err = f.newThread(r.Kind, r.Timestamp); err != nil {
			return err
		}
	}
	if r.Thread != "" && f.threadProject(r.Thread) == "" {
		if err := edit.Write(f.path("missions", r.Thread, projectFile), []byte(r.Project), 0o600); err != nil {
			return err
		}
	}
	d.running = flock.New(f.runningFile(r.ID))
	if err := d.running.Lock(); err != nil {
		return err
	}
	for _, provider := range r.Providers {
		for n := 1; r.StreamFiles[provider] == ""; n++ {
			path := f.path("streams", numbered(fmt.Sprintf("%s-%.*s", r.ID, maxStreamName, fileName(provider)), n)+".md")
			if path != r.SummaryFile && !exists(path) {
				r.StreamFiles[provider] = path
			}
		}
		stream, err := os.OpenFile(r.StreamFiles[provider], os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
		if err != nil {
			return err
		}
		d.streams[provider] = stream
		if _, err := stream.WriteString(streamHead(r, provider, models[provider])); err != nil {
			return err
		}
	}
	d.save()
	if d.unsaved != nil {
		return d.unsaved
	}
	if err := os.WriteFile(r.SummaryFile, []byte(summaryHead(r)), 0o600); err != nil {
		return err
	}
	return appendLines(f.IndexFile(), rawjson.Encode("", r.IndexLine()))
}

func (d *Draft) failed(err error) { d.unsaved = cmp.Or(d.unsaved, err) }

func (d *Draft) save() {
	if d.record.JSONFile != "" {
		d.failed(edit.Write(d.record.JSONFile, rawjson.Encode("  ", d.record), 0o600))
	}
}

func (d *Draft) write(provider, text string) {
	if stream := d.streams[provider]; stream != nil {
		_, err := stream.WriteString(text)
		d.failed(err)
	}
}

// Start begins a section in the stream file of each of these providers.
func (d *Draft) Start(heading string, providers []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, provider := range providers {
		d.write(provider, "\n## "+heading+"\n\n")
		if d.streams[provider] != nil {
			d.record.Writing[provider], _ = d.streams[provider].Seek(0, io.SeekCurrent) // a regular file can always tell
		}
	}
	d.save()
}

// Write adds text to a provider's stream file.
func (d *Draft) Write(provider, text string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.write(provider, text)
}

// End records how a provider's answer ended.
func (d *Draft) End(provider string, answer missions.Answer, failure error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	r := d.record
	delete(r.Writing, provider)
	if failure != nil {
		r.Errors[provider] = failure.Error()
		if answer.Content != "" {
			r.Unfinished[provider] = answer.Content
		}
	} else {
		if before, spoke := r.Results[provider]; spoke {
			answer = withEarlierRounds(answer, before)
		}
		r.Results[provider] = answer
	}
	d.save()
	d.write(provider, streamEnd(answer, failure))
}

// withEarlierRounds adds the text and the cost of the rounds before to an answer.
func withEarlierRounds(a, before missions.Answer) missions.Answer {
	a.Earlier = before.Rounds()
	a.Usage.InputTokens += before.Usage.InputTokens
	a.Usage.OutputTokens += before.Usage.OutputTokens
	a.Notes = slices.Compact(slices.Concat(before.Notes, a.Notes))
	if a.CostUSD == nil || before.CostUSD == nil {
		a.CostUSD = nil
	} else {
		a.CostUSD = new(*a.CostUSD + *before.CostUSD)
	}
	return a
}

// Note adds a remark for the user, once.
func (d *Draft) Note(format string, args ...any) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if note := fmt.Sprintf(format, args...); !slices.Contains(d.record.Notes, note) {
		d.record.Notes = append(d.record.Notes, note)
	}
}

// Finish writes the record and the summary for the last time. The error says what could not be saved.
func (d *Draft) Finish(status missions.MissionStatus) error {
	defer d.close()
	r := d.record
	r.Status = status
	d.save()
	if r.SummaryFile != "" { // The summary is added to, and not replaced, since tail -f may be watching it.
		d.failed(appendLines(r.SummaryFile, []byte(summaryBody(r))))
	}
	return d.unsaved
}

func (d *Draft) close() {
	for _, stream := range d.streams {
		_ = stream.Close()
	}
	if d.running != nil {
		_ = os.Remove(d.running.Path())
		_ = d.running.Close()
	}
}
