package sdk

import (
	"context"

	"plugdeck/proto"
)

// SlashCommand is an MCP prompt. Claude Code offers it as /mcp__SERVER__NAME,
// and sends its text to the model as the user's message.
type SlashCommand struct {
	// Name is lower-case letters, digits, - and _. All plugins share one list.
	Name        string
	Description string
	// Arguments are filled in order. Claude Code gives each one word, and drops the words that are left over.
	Arguments []SlashArgument
	// Handler returns the text. It gets the arguments that were given, by name.
	Handler func(ctx context.Context, call *Call, arguments map[string]string) (string, error)
}

// SlashArgument is one argument of a [SlashCommand].
type SlashArgument struct {
	Name        string
	Description string
	Required    bool
}

func (s *SlashCommand) describe() *proto.Prompt {
	described := &proto.Prompt{Name: s.Name, Description: s.Description}
	for _, argument := range s.Arguments {
		described.Arguments = append(described.Arguments, &proto.Prompt_Argument{
			Name: argument.Name, Description: argument.Description, Required: argument.Required,
		})
	}
	return described
}

func (s *SlashCommand) invoke(ctx context.Context, call *Call, request *proto.PromptCall) ([]byte, error) {
	arguments := map[string]string{}
	for name, value := range request.GetArguments() {
		arguments[name] = string(value)
	}
	text, err := s.Handler(ctx, call, arguments)
	return []byte(text), err
}
