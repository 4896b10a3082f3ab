// Package transcript finds and reads Claude Code's session logs.
//
// The format is unofficial and differs between versions, so unknown records and
// keys are passed over. Reading is incremental: it resumes from a [Position],
// which never lies inside a line. Times are microseconds since the epoch.
package transcript

// Position is how far a file has been read, and what must be known to go on.
type Position struct {
	Offset int64
	// Tail is a checksum of the bytes before Offset, which shows a replaced file.
	Tail    uint32
	Session string
	// Cwd is the first working directory in the file.
	Cwd string
	// Born is the first time in the file. A fork is born after its original.
	Born int64
	// Latest is the latest time of a call so far.
	Latest int64
	// Damaged counts the lines that could not be read whole.
	Damaged int
}

// Batch is what a stretch of one file holds.
type Batch struct {
	File File
	// Position is the end of the stretch.
	Position
	// Last says that the end of the file was reached.
	Last bool

	Operations []*Operation
	Prompts    []Prompt
	Replies    []Message
	Backups    []Backup
	Endings    []Ending
}

// Operation is a tool call with its result. Either may be in another batch.
type Operation struct {
	ID string
	Call
	Outcome
}

// Call is the request half of an operation. Its Tool is empty until it is seen.
type Call struct {
	Tool string
	// Time is as recorded. At is the same, except that it never goes backwards in a file.
	Time, At int64
	Cwd      string
	// Subject is the command, the absolute path of the file, or what was searched for.
	Subject string
	// Agent names the subagent, if one made the call.
	Agent  string
	Branch string
	// Client is Claude Code's version.
	Client string
	// Input is JSON, kept for commands and edits.
	Input string
	// Shortened says that long strings of the input were cut.
	Shortened bool
}

// Message is something that the user or the agent said.
type Message struct {
	Time int64
	Text string
}

// Start is as much of the text as tells a message from another of the same time. Stored ids are made from it.
func (m Message) Start() string {
	return truncate(m.Text, 4000)
}

// Prompt is what the user typed.
type Prompt struct {
	Message
	// MidTurn says that it was typed while the agent was working, and joined the turn under way.
	MidTurn bool
}

// Backup is a copy of a file that the client made for its own rewind.
type Backup struct {
	// Path may be relative to the session's first working directory.
	Path string
	Time int64
	// Name is the file in file-history/SESSION, or empty if there was none to copy.
	Name string
}

// Ending is the late news of a background command, which it names by ID or by Task.
type Ending struct {
	ID, Task string
	Time     int64
	// ExitCode is nil if the command was killed.
	ExitCode *int
}

// The tools that run a shell command. A call of Monitor is recorded as one of Bash that runs in the background.
const (
	Bash    = "Bash"
	Monitor = "Monitor"
)

// Edits reports whether tool is one of those that change a file.
func Edits(tool string) bool {
	return tool == "Edit" || tool == "Write" || tool == "MultiEdit" || tool == "NotebookEdit"
}
