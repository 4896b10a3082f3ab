package opshistory

// RecallInput is the input of searchConversations.
type RecallInput struct {
	Query string `json:"query" max:"2000"`
	Scope string `json:"scope,omitempty" enum:"session,project,all"`
	Since string `json:"since,omitempty" jsonschema:"An ISO time, or an age such as 2h"`
	Until string `json:"until,omitempty"`
	Limit int    `json:"limit,omitempty" min:"1" max:"50" default:"5"`
}

// Recall is the result of searchConversations.
type Recall struct {
	// Results has the best exchange of each of the best sessions.
	Results []Recalled `json:"results"`
	Scope   string     `json:"scope"`
	Warning string     `json:"warning,omitempty"`
}

// Recalled is an exchange that a search found.
type Recalled struct {
	Session string `json:"session"`
	// Prompt is the id of the exchange's prompt.
	Prompt    string    `json:"prompt"`
	Timestamp Timestamp `json:"timestamp"`
	// Project is set when the scope is all.
	Project string `json:"project,omitempty"`
	// Snippet has a line of the question and a line of the reply.
	Snippet string `json:"snippet"`
}

// ConversationInput is the input of showConversation.
type ConversationInput struct {
	Prompt  string `json:"prompt,omitempty" jsonschema:"One exchange"`
	Session string `json:"session,omitempty" jsonschema:"A whole session"`
	Cursor  string `json:"cursor,omitempty"`
}

// Conversation is the result of showConversation. An exchange that does not fit goes on in the next page.
type Conversation struct {
	Session string `json:"session"`
	// Exchanges are oldest first.
	Exchanges []Exchange `json:"exchanges"`
	// Next, after one prompt's exchange, goes on with the rest of its session.
	Next string `json:"next,omitempty"`
}

// Exchange is a prompt with all that the agent said in answer.
type Exchange struct {
	Prompt    string    `json:"prompt"`
	Timestamp Timestamp `json:"timestamp"`
	Text      string    `json:"text"`
	Reply     string    `json:"reply"`
}
