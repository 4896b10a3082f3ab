// Package missions has the inputs and results of the tools of the missions plugin,
// which asks several models at once and keeps what they said.
package missions

// Common are the arguments of every mission.
type Common struct {
	Providers   string   `json:"providers,omitempty" jsonschema:"Comma-separated, each provider or provider:model"`
	Provider    string   `json:"provider,omitempty"`
	Files       []string `json:"files,omitempty" jsonschema:"Project paths or globs to attach"`
	Diff        string   `json:"diff,omitempty" jsonschema:"A git range to attach, such as HEAD"`
	Synthesize  bool     `json:"synthesize,omitempty" jsonschema:"Add a summary of agreement and dissent"`
	Temperature *float64 `json:"temperature,omitempty" min:"0" max:"2"`
	SaveResults *bool    `json:"save_results,omitempty" default:"true"`
}

// QueryInput is the input of claude_command_query.
type QueryInput struct {
	Prompt  string `json:"mission_prompt"`
	TopicID string `json:"topic_id,omitempty" max:"200" jsonschema:"A name for the mission"`
	Common
}

// BrainstormInput is the input of claude_command_brainstorm.
type BrainstormInput struct {
	Topic   string `json:"topic" max:"2000"`
	Context string `json:"context,omitempty"`
	Rounds  int    `json:"rounds,omitempty" default:"1" min:"1" max:"10"`
	// Conversation chooses the history to continue, by its file or by a mission in it.
	Conversation string `json:"conversation,omitempty"`
	Common
}

// ReconInput is the input of claude_command_recon.
type ReconInput struct {
	Prompt string `json:"mission_prompt"`
	Thread string `json:"thread,omitempty"`
	Common
}

// ReviewInput is the input of claude_command_review.
type ReviewInput struct {
	Code     string `json:"code,omitempty"`
	Question string `json:"question,omitempty" jsonschema:"About the code, or a follow-up"`
	Focus    string `json:"focus,omitempty" default:"general" max:"2000"`
	Thread   string `json:"thread,omitempty"`
	Common
}

// Result is the result of a query, a brainstorm, a recon or a review.
type Result struct {
	// Status is complete or partial.
	Status  MissionStatus `json:"status"`
	Summary string        `json:"summary"`
	ID      string        `json:"id"`
	Mission Kind          `json:"mission"`
	// Thread continues a recon or a review.
	Thread string `json:"thread,omitempty"`
	// Turn is its place in a thread or a brainstorm, from 1. EarlierTurns are the ids of the last turns before it, in order.
	Turn         int      `json:"turn,omitempty"`
	EarlierTurns []string `json:"earlier_turns,omitempty"`

	Question  string   `json:"question,omitempty"`
	Prompt    string   `json:"mission_prompt,omitempty"`
	Topic     string   `json:"topic,omitempty"`
	Context   string   `json:"context,omitempty"`
	Timestamp string   `json:"timestamp"`
	Providers []string `json:"target_providers"`

	// Results and Errors are by provider. One that failed in a later round is in both.
	Results    map[string]Answer `json:"results"`
	Errors     map[string]string `json:"errors"`
	Synthesis  *Synthesis        `json:"synthesis,omitempty"`
	Findings   []Place           `json:"findings,omitzero"`
	Unverified []Finding         `json:"unverified_findings,omitempty"`
	// Rechecked says what new code in a review's thread made of the findings that were open.
	Rechecked []EarlierFinding `json:"earlier_findings,omitempty"`
	// Shortened says that claude_command_missions_get has more than this result.
	Shortened bool     `json:"shortened,omitempty"`
	Notes     []string `json:"notes"`

	StreamFiles      map[string]string `json:"stream_files"`
	SummaryFile      string            `json:"summary_file"`
	JSONFile         string            `json:"json_file"`
	ConversationFile string            `json:"conversation_file,omitempty"`
	// TopicFile is a recon's JSONFile.
	TopicFile string `json:"topic_file,omitempty"`
}
