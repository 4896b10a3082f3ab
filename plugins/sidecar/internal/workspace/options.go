package workspace

// The variables of cmdop-claude. An option that is set wins over its variable.
const (
	ModelVariable     = "CLAUDE_CP_SIDECAR_MODEL"
	ClaudeDirVariable = "CMDOP_CLAUDE_DIR_PATH"
)

// Options is the plugin's configuration.
type Options struct {
	Provider  string   `json:"provider" jsonschema:"The provider that sidecar may send text to, or none"`
	Model     string   `json:"model" jsonschema:"The model for reviews, fixes and the map; by default the provider's cheap one"`
	InitModel string   `json:"init_model" jsonschema:"The model that writes the first instructions; by default the provider's main one"`
	ClaudeDir string   `json:"claude_dir" project:"safe" jsonschema:"The project's .claude folder, from its root"`
	Exclude   []string `json:"exclude" project:"safe" jsonschema:"Globs of instruction files that are not reviewed"`
	Include   Include  `json:"include" project:"safe" jsonschema:"Globs of instruction files in other places"`
	MapDepth  int      `json:"map_depth" project:"safe" min:"0" max:"20" jsonschema:"How many levels the map shows; 0 means any"`
	MapDirs   int      `json:"map_dirs" min:"1" max:"1000" jsonschema:"The most folders on the map"`
}

// Include has globs, from the project's root, for each kind of file.
type Include struct {
	Instructions []string `json:"instructions,omitempty"`
	Rules        []string `json:"rules,omitempty"`
	Skills       []string `json:"skills,omitempty"`
	Commands     []string `json:"commands,omitempty"`
	Agents       []string `json:"agents,omitempty"`
	Plans        []string `json:"plans,omitempty"`
}

// Defaults returns the options of a user who has set none.
func Defaults() Options { return Options{MapDirs: 50} }
