package archive

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"plugdeck/sdk/bom"
)

// Format is the version of a record. Those of claude-command have none.
const Format = 1

// Kind is a type of mission.
type Kind string

// The kinds.
const (
	Query      Kind = "query"
	Brainstorm Kind = "brainstorm"
	Recon      Kind = "recon"
	Review     Kind = "review"
)

// Kinds returns every kind.
func Kinds() []Kind { return []Kind{Query, Brainstorm, Recon, Review} }

func (k Kind) folder() string {
	if k == Query {
		return "queries"
	}
	return string(k) + "s"
}

// Status is how a mission ended, or that it has not.
type Status string

// The statuses.
const (
	Running  Status = "running"
	Complete Status = "complete"
	Partial  Status = "partial"
	Failed   Status = "failed"
	// Interrupted is a mission that was cancelled or killed.
	Interrupted Status = "interrupted"
)

// Usage is in tokens.
type Usage struct {
	InputTokens  int64 `json:"input_tokens"`
	OutputTokens int64 `json:"output_tokens"`
}

// Answer is what one provider said.
type Answer struct {
	Content     string `json:"content"`
	Model       string `json:"model"`
	DisplayName string `json:"display_name"`
	// Usage and CostUSD cover all rounds. CostUSD is nil when the price is unknown.
	Usage   Usage    `json:"usage"`
	CostUSD *float64 `json:"cost_usd"`
	// Truncated says that the model stopped before the end, mostly at its length limit.
	Truncated bool     `json:"truncated,omitempty"`
	Notes     []string `json:"notes,omitempty"`
	// Earlier is what it said in the rounds before.
	Earlier []string `json:"earlier_rounds,omitempty"`
}

// Rounds returns what it said in each round.
func (a Answer) Rounds() []string { return slices.Concat(a.Earlier, []string{a.Content}) }

// Synthesis is one model's summary of the answers.
type Synthesis struct {
	Answer
	Provider string `json:"provider"`
	// Missing are the providers whose answers it did not have.
	Missing []string `json:"missing"`
}

// Finding is one provider's remark on a place in the code.
type Finding struct {
	Provider string `json:"provider"`
	Severity string `json:"severity"`
	Issue    string `json:"issue"`
}

// Place is lines of the code, with all that was said of them.
type Place struct {
	File  string `json:"file"`
	Line  int    `json:"line"`
	Quote string `json:"quote"`
	// Providers are those that flagged it.
	Providers []string  `json:"providers"`
	Findings  []Finding `json:"findings"`
}

// Record is a mission's JSON file.
type Record struct {
	Format  int    `json:"format"`
	ID      string `json:"id"`
	Status  Status `json:"status"`
	Kind    Kind   `json:"mission"`
	Subject string `json:"subject"`
	// Project is the folder of the project that it belongs to. It is empty in a record from before projects were recorded.
	Project string `json:"project,omitempty"`
	// Timestamp is the one in the mission's name.
	Timestamp string    `json:"timestamp"`
	Created   time.Time `json:"created_at"`

	Prompt      string   `json:"mission_prompt,omitempty"`
	Topic       string   `json:"topic,omitempty"`
	Context     string   `json:"context,omitempty"`
	Focus       string   `json:"focus,omitempty"`
	Attached    []string `json:"attached,omitempty"`
	Temperature *float64 `json:"temperature,omitempty"`
	Thread      string   `json:"thread,omitempty"`
	Providers   []string `json:"target_providers"`

	Results map[string]Answer `json:"results"`
	Errors  map[string]string `json:"errors"`
	// Unfinished is what had arrived from a provider that failed, or is still writing.
	Unfinished map[string]string `json:"unfinished,omitempty"`
	Synthesis  *Synthesis        `json:"synthesis,omitempty"`
	Places     []Place           `json:"findings,omitempty"`
	// Unverified are the findings whose quoted line is not in the code.
	Unverified []Finding `json:"unverified_findings,omitempty"`
	Notes      []string  `json:"notes,omitempty"`

	StreamFiles      map[string]string `json:"stream_files"`
	SummaryFile      string            `json:"summary_file"`
	JSONFile         string            `json:"json_file"`
	ConversationFile string            `json:"conversation_file,omitempty"`
	// Writing is where, in its stream file, each answer that is under way begins.
	Writing map[string]int64 `json:"writing,omitempty"`
}

// Question returns what was asked.
func (r *Record) Question() string {
	return strings.TrimSpace(cmp.Or(r.Prompt, r.Topic) + "\n\n" + r.Context)
}

// Outcome returns the status that the answers and errors amount to.
func (r *Record) Outcome() Status {
	switch {
	case len(r.Results) == 0:
		return Failed
	case len(r.Errors) > 0:
		return Partial
	}
	return Complete
}

// Tally says in a sentence who answered.
func (r *Record) Tally() string {
	tally := fmt.Sprintf("%d of %d providers answered.", len(r.Results), len(r.Providers))
	if missing := r.Missing(); len(missing) > 0 && r.Status != Running {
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
	r.ID, r.Kind, r.Timestamp = name.id, name.kind, cmp.Or(name.stamp, modified.Format(stampLayout))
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
