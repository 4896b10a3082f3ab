package instructions

import (
	"errors"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"plugdeck/plugins/sidecar/internal/lazy"
)

// Header is the front matter that bears on loading.
type Header struct {
	Name, Description, Status, WhenToUse string
	Paths                                Globs
	// Manual is "true" for a skill that only the user can start.
	Manual string
}

// ByHand reports whether the model is told nothing of a skill until the user starts it.
func (h Header) ByHand() bool { return strings.EqualFold(h.Manual, "true") }

var (
	headerLine  = lazy.Regexp(`(?m)^([\w-]+):[ \t]+([^\s"'].*?)[ \t\r]*$`)
	tabIndented = lazy.Regexp(`(?m)^\t+`)
)

// ReadHeader parses front matter as the client does. Of a repeated key the last
// counts, and a value of the wrong type spoils no other.
func ReadHeader(front string) (Header, error) {
	var document yaml.Node
	if yaml.Unmarshal([]byte(front), &document) != nil {
		if err := yaml.Unmarshal([]byte(repairYAML(front)), &document); err != nil {
			return Header{}, err
		}
	}
	if len(document.Content) == 0 {
		return Header{}, nil
	}
	top := document.Content[0]
	if top.Kind != yaml.MappingNode {
		return Header{}, errors.New("it is not a list of keys with values")
	}
	var header Header
	texts := map[string]*string{
		"name": &header.Name, "description": &header.Description, "status": &header.Status,
		"when_to_use": &header.WhenToUse, "disable-model-invocation": &header.Manual,
	}
	for i := 0; i+1 < len(top.Content); i += 2 {
		key, value := top.Content[i].Value, top.Content[i+1]
		if key == "paths" {
			header.Paths = readGlobs(value)
		} else if text := texts[key]; text != nil && value.ShortTag() != "!!null" {
			*text = value.Value
		}
	}
	return header, nil
}

// repairYAML mends what the client does: tabs that indent, and a key's value that should
// have been quoted, such as a description with a colon. A list's items are not mended.
func repairYAML(front string) string {
	front = tabIndented().ReplaceAllString(front, "  ")
	return headerLine().ReplaceAllStringFunc(front, func(line string) string {
		if yaml.Unmarshal([]byte(line), new(yaml.Node)) == nil {
			return line
		}
		parts := headerLine().FindStringSubmatch(line)
		return parts[1] + ": " + strconv.Quote(parts[2])
	})
}
