package kernel

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"plugdeck/host/internal/config"
	"plugdeck/proto"
	"plugdeck/sdk"
)

// environment returns the host's variables, without plugdeck's own, of which one is the dashboard's token.
func (s *services) environment() (*proto.Reply, error) {
	if !s.plugin.Config.WholeEnv {
		return nil, fmt.Errorf("the plugin %s may not read the whole environment: set %s to true in %s",
			s.plugin.Name, config.Key(s.plugin.Name, "whole_env"), s.kernel.UserFile)
	}
	if s.caller.Door != sdk.DoorCommand && s.caller.Door != sdk.DoorDashboard {
		return nil, errors.New("the whole environment is given only to a command or a page")
	}
	environment := &proto.Environment{}
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "PLUGDECK_") {
			environment.Variables = append(environment.Variables, []byte(variable))
		}
	}
	return &proto.Reply{Body: &proto.Reply_Environment{Environment: environment}}, nil
}
