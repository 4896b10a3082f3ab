package sdk

import (
	"context"

	"plugdeck/proto"
)

// Environment returns the host's variables as NAME=VALUE, for a plugin that starts a program of the
// user's. It needs `whole_env: true` in the user's configuration, and a call from a command or a page.
func (c *Call) Environment(ctx context.Context) ([]string, error) {
	reply, err := c.link.ask(ctx, &proto.Request{Body: &proto.Request_Environment{Environment: &proto.Empty{}}}, nil)
	var variables []string
	for _, variable := range reply.GetEnvironment().GetVariables() {
		variables = append(variables, string(variable))
	}
	return variables, err
}
