package doctor

import (
	"fmt"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"plugdeck/host/internal/catalog"
	"plugdeck/proto"
	"plugdeck/proto/schema"
)

// maxDescription is where Claude Code cuts a description or the instructions.
const maxDescription = 4096

// ManifestFaults lists all that a host would refuse in a manifest, at once or on first use.
func ManifestFaults(manifest *proto.Manifest) []error {
	faults := manifest.Faults()
	seen := map[string]bool{}
	for _, tool := range manifest.GetTools() {
		if err := tool.Fault(); err != nil {
			faults = append(faults, err)
		} else if err := schemaFault(tool); err != nil {
			faults = append(faults, err)
		}
		if name := tool.GetCommand().GetTopLevel(); catalog.HostCommand(name) {
			faults = append(faults, fmt.Errorf("the top-level command %s is one of plugdeck's own: choose another name", name))
		}
		if seen[tool.GetName()] {
			faults = append(faults, fmt.Errorf("two tools are named %q", tool.GetName()))
		}
		seen[tool.GetName()] = true
	}
	if options := manifest.GetOptionsSchema(); len(options) > 0 {
		if _, err := schema.Compile(options); err != nil {
			faults = append(faults, fmt.Errorf("the options: %w", err))
		}
	}
	return faults
}

func schemaFault(tool *proto.Tool) error {
	_, err := schema.Compile(tool.GetInputSchema())
	if err == nil {
		err = mcp.ValidateParamHeaderAnnotations(new(mcp.NewToolWithRawSchema(tool.GetName(), "", tool.GetInputSchema())))
	}
	if err != nil {
		return fmt.Errorf("the input of %s: %w", tool.GetName(), err)
	}
	return nil
}

// ManifestAdvice lists what a host accepts in a manifest but the author should improve.
func ManifestAdvice(manifest *proto.Manifest) []string {
	var advice []string
	for _, tool := range manifest.GetTools() {
		switch size := proto.Characters([]byte(tool.GetDescription())); {
		case size == 0:
			advice = append(advice, tool.GetName()+" has no description, so a model will not know when to call it")
		case size > maxDescription:
			advice = append(advice, fmt.Sprintf("Claude Code cuts the description of %s at %d characters", tool.GetName(), maxDescription))
		}
		if tool.GetReadOnly() && tool.GetDestructive() {
			advice = append(advice, tool.GetName()+" cannot be both read-only and destructive")
		}
	}
	for _, hook := range manifest.GetHooks() {
		if event := hook.GetEvent(); hook.GetMatcher() != "" && !strings.Contains(event, "ToolUse") && !strings.HasPrefix(event, "Permission") {
			advice = append(advice, "the "+event+" hook would never run: a matcher is for a tool's name, and that event has none")
		}
	}
	return advice
}
