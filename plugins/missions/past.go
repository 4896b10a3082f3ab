package missions

import "time"

// ListInput is the input of claude_command_missions_list.
type ListInput struct {
	Type   Kind   `json:"mission_type,omitempty" enum:",query,brainstorm,recon,review"`
	Limit  int    `json:"limit,omitempty" default:"20" min:"1" max:"500"`
	Cursor string `json:"cursor,omitempty"`
}

// SearchInput is the input of claude_command_missions_search.
type SearchInput struct {
	Query         string `json:"query" max:"1000" jsonschema:"Matched whole, in any letter case"`
	SearchContent *bool  `json:"search_content,omitempty" default:"true" jsonschema:"Read the answers too"`
	ListInput
}

// List is a page of missions.
type List struct {
	Missions []Entry `json:"missions"`
	// Scope is project, or all when the missions of every project are listed.
	Scope string `json:"scope"`
	Next  string `json:"next,omitempty"`
}

// IndexLine is a line of index.jsonl.
type IndexLine struct {
	ID          string   `json:"id"`
	Kind        Kind     `json:"mission_type"`
	Subject     string   `json:"subject"`
	Slug        string   `json:"subject_slug"`
	Timestamp   string   `json:"timestamp"`
	Datetime    string   `json:"datetime"`
	Prompt      string   `json:"mission_prompt"`
	Providers   []string `json:"providers"`
	ResultFiles struct {
		Main    string `json:"main"`
		Summary string `json:"summary"`
	} `json:"result_files"`
	CreatedAt string `json:"created_at"`
}

// Entry is a mission in a list.
type Entry struct {
	IndexLine
	Status  MissionStatus `json:"status"`
	Thread  string        `json:"thread,omitempty"`
	Project string        `json:"project,omitempty"`
	// Turn is its place among the Turns of its thread or its brainstorm. Both are 0 for a mission that stands alone.
	Turn  int `json:"turn,omitempty"`
	Turns int `json:"turns,omitempty"`
	// UTC orders the missions, since the local times in their names can go backwards.
	UTC time.Time `json:"utc"`
}

// Cursor returns the place just after an entry.
func (e Entry) Cursor() string {
	return e.UTC.Format("20060102T150405.000000") + "/" + string(e.Kind) + "/" + e.ID
}

// GetInput is the input of claude_command_missions_get.
type GetInput struct {
	ID       string `json:"id" max:"250"`
	Provider string `json:"provider,omitempty"`
	Cursor   string `json:"cursor,omitempty"`
}

// Mission is a page of the text of one mission, or of a whole thread.
type Mission struct {
	ID     string        `json:"id"`
	Status MissionStatus `json:"status"`
	Thread string        `json:"thread,omitempty"`
	// Turns are the ids of a whole thread's missions, in order.
	Turns []string `json:"turns,omitempty"`
	// Content is the whole mission as Markdown, or what one provider said.
	Content  string `json:"content"`
	JSONFile string `json:"json_file"`
	Next     string `json:"next,omitempty"`
}

// Rebuilt is the result of claude_command_missions_rebuild_index.
type Rebuilt struct {
	Missions  int    `json:"missions"`
	IndexFile string `json:"index_file"`
	// Skipped names the first of SkippedCount files that are no mission, each with the reason.
	Skipped      []string `json:"skipped"`
	SkippedCount int      `json:"skipped_count"`
}

// ConversationsInput is the input of claude_command_conversations_list.
type ConversationsInput struct {
	Cursor string `json:"cursor,omitempty"`
}

// Conversations is a page of them.
type Conversations struct {
	Conversations []Conversation `json:"conversations"`
	Next          string         `json:"next,omitempty"`
}

// Conversation is a history that a later mission can continue.
type Conversation struct {
	Kind Kind `json:"mission_type"`
	// Thread continues a recon or a review, and Topic a brainstorm.
	Thread string `json:"thread,omitempty"`
	Topic  string `json:"topic,omitempty"`
	// Opening is the start of a thread's first message.
	Opening   string    `json:"opening,omitempty"`
	Project   string    `json:"project,omitempty"`
	Providers []string  `json:"providers,omitempty"`
	Path      string    `json:"path"`
	Modified  time.Time `json:"modified"`
}
