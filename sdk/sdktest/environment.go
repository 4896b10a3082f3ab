package sdktest

import (
	"errors"

	"plugdeck/proto"
	"plugdeck/sdk"
)

// environment answers with [Host.Environment], at the doors where the real host would answer.
func (s services) environment() (*proto.Reply, error) {
	if s.door != sdk.DoorCommand && s.door != sdk.DoorDashboard {
		return nil, errors.New("the whole environment is given only to a command or a page")
	}
	environment := &proto.Environment{}
	for _, variable := range s.Environment {
		environment.Variables = append(environment.Variables, []byte(variable))
	}
	return &proto.Reply{Body: &proto.Reply_Environment{Environment: environment}}, nil
}
