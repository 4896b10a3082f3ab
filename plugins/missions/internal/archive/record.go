package archive

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"plugdeck/internal/bom"
	"plugdeck/plugins/missions"
)

// Format is the version of a record. Those of claude-command have none.
const Format = 1

// Kinds returns every kind.
func Kinds() []missions.Kind {
	return []missions.Kind{missions.Query, missions.Brainstorm, missions.Recon, missions.Review}
}

// folderOf names the folder that holds the records of a kind.
func folderOf(kind missions.Kind) string {
	if kind == missions.Query {
		return "queries"
	}
	return string(kind) + "s"
}

// Record is a mission's JSON file.
type Record struct {
	Format  int                    `json:"format"`
	ID      string                 `json:"id"`
	Status  missions.MissionStatus `json:"status"`
	Kind    missions.Kind          `json:"mission"`
	Subject string                 `json:"subject"`
	// Project is the folder of the project that it belongs to. It is empty in a record from before projects were recorded.
	Project string `json:"project,omitempty"`
	// Timestamp is the one in the mission's name.
	Timestamp string    `json:"timestamp"`
	Created   time.Time `json:"created_at"`

	Prompt  string `json:"mission_prompt,omitempty"`
	Topic   string `json:"topic,omitempty"`
	Context string `json:"context,omitempty"`
	// Remark is a review's question, which is not code.
	Remark      string   `json:"question,omitempty"`
	Focus       string   `json:"focus,omitempty"`
	Attached    []string `json:"attached,omitempty"`
	Temperature *float64 `json:"temperature,omitempty"`
	Thread      string   `json:"thread,omitempty"`
	Providers   []string `json:"target_providers"`

	Results map[string]missions.Answer `json:"results"`
	Errors  map[string]string          `json:"errors"`
	// Unfinished is what had arrived from a provider that failed, or is still writing.
	Unfinished map[string]string   `json:"unfinished,omitempty"`
	Synthesis  *missions.Synthesis `json:"synthesis,omitempty"`
	Places     []missions.Place    `json:"findings,omitempty"`
	// Unverified are the findings whose quoted line is not in the code.
	Unverified []missions.Finding `json:"unverified_findings,omitempty"`
	// Rechecked says what became of the findings that the thread had open.
	Rechecked []missions.EarlierFinding `json:"earlier_findings,omitempty"`
	Notes     []string                  `json:"notes,omitempty"`

	StreamFiles      map[string]string `json:"stream_files"`
	SummaryFile      string            `json:"summary_file"`
	JSONFile         string            `json:"json_file"`
	ConversationFile string            `json:"conversation_file,omitempty"`
	// Writing is where, in its stream file, each answer that is under way begins.
	Writing map[string]int64 `json:"writing,omitempty"`
}

// Question returns what was asked.
func (r *Record) Question() string {
	return strings.TrimSpace(r.Remark + "\n\n" + cmp.Or(r.Prompt, r.Topic) + "\n\n" + r.Context)
}

// Series is the same for the missions that are turns of one thread, or of one brainstorm. It is empty for any other.
func (r *Record) Series() string {
	if r.ConversationFile == "" || r.Kind != missions.Brainstorm {
		return r.Thread
	}
	return filepath.Base(r.ConversationFile) + "/" + topicKey(r.Topic) + "/" + r.Project
}

// Outcome returns the status that the answers and errors amount to.
func (r *Record) Outcome() missions.MissionStatus {
	switch {
	case len(r.Results) == 0:
		return missions.Failed
	case len(r.Errors) > 0:
		return missions.Partial
	}
	return missions.Complete
}

// Tally says in a sentence who answered.
func (r *Record) Tally() string {
	tally := fmt.Sprintf("%d of %d providers answered.", len(r.Results), len(r.Providers))
	if missing := r.Missing(); len(missing) > 0 && r.Status != missions.Running {
		tally += " Missing: " + strings.Join(missing, ", ") + "."
	}
	return tally
}

// Missing returns the providers that gave no answer.
func (r *Record) Missing() []string {
	return slices.DeleteFunc(slices.Clone(r.Providers), func(provider string) bool { _, answered := r.Results[provider]; return answered })
}

// parse reads a record, ours or claude-command's. The file's name says which mission it is.
func parse(content []byte, name name, modified time.Time) (*Record, error) {
	content = bom.Decode(content)
	top := gjson.ParseBytes(content)
	switch format := top.Get("format").Int(); {
	case !gjson.ValidBytes(content) || !top.IsObject():
		return nil, errors.New("it is not a JSON object")
	case format > Format:
		return nil, fmt.Errorf("it has format %d and this plugdeck reads format %d: upgrade plugdeck", format, Format)
	case !originalAnswers(top).Exists() && !top.Get("mission_prompt").Exists() && !top.Get("topic").Exists():
		return nil, errors.New("it has no results and no prompt, so it is no mission")
	}
	r := &Record{}
	if top.Get("format").Exists() {
		if err := json.Unmarshal(content, r); err != nil {
			return nil, err
		}
	} else {
		r.readOriginal(top)
	}
	r.ID = name.id
	r.Kind = name.kind
	r.Timestamp = cmp.Or(name.stamp, modified.Format(stampLayout))
	r.Subject = cmp.Or(r.Subject, strings.ReplaceAll(name.slug, "-", " "))
	if r.Created.IsZero() {
		r.Created, _ = time.ParseInLocation(stampLayout, r.Timestamp, time.Local)
	}
	r.Status = cmp.Or(r.Status, r.Outcome())
	for _, provider := range slices.Concat(slices.Sorted(maps.Keys(r.Results)), slices.Sorted(maps.Keys(r.Errors))) {
		if !slices.Contains(r.Providers, provider) {
			r.Providers = append(r.Providers, provider)
		}
	}
	return r, nil
}
