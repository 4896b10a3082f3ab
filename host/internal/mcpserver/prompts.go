package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"plugdeck/host/internal/catalog"
)

// publishPrompts tells clients of the new list, unless it is the old one.
func (s *Server) publishPrompts(c *catalog.Catalog) {
	var prompts []server.ServerPrompt
	var listed []byte
	for _, prompt := range c.Prompts {
		described := mcp.Prompt{Name: prompt.Name, Description: prompt.Declared.GetDescription()}
		for _, argument := range prompt.Declared.GetArguments() {
			described.Arguments = append(described.Arguments, mcp.PromptArgument{
				Name: argument.GetName(), Description: argument.GetDescription(), Required: argument.GetRequired(),
			})
		}
		encoded, _ := json.Marshal(described) // it holds only strings and booleans
		listed = append(listed, encoded...)
		prompts = append(prompts, server.ServerPrompt{Prompt: described, Handler: s.getPrompt})
	}
	if !bytes.Equal(listed, s.listedPrompts) {
		s.listedPrompts = listed
		s.mcp.SetPrompts(prompts...)
	}
}

func (s *Server) getPrompt(ctx context.Context, request mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	c := s.live.Catalog()
	prompt := c.Prompt(request.Params.Name)
	if prompt == nil {
		return nil, fmt.Errorf("there is no longer a prompt named %q", request.Params.Name)
	}
	if err := prompt.Declared.CheckArguments(request.Params.Arguments); err != nil {
		return nil, err
	}
	text, err := s.live.PromptText(ctx, c, prompt, request.Params.Arguments)
	if err != nil {
		return nil, err
	}
	message := mcp.NewPromptMessage(mcp.RoleUser, mcp.NewTextContent(text))
	return mcp.NewGetPromptResult(prompt.Declared.GetDescription(), []mcp.PromptMessage{message}), nil
}
