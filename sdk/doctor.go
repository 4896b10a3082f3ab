package sdk

import (
	"context"

	"plugdeck/proto"
)

// CheckStatus is how a [Check] came out.
type CheckStatus int

// The statuses. A failure makes `plugdeck doctor` exit with status 1.
const (
	CheckOK      = CheckStatus(proto.DoctorResult_Check_STATUS_OK)
	CheckWarning = CheckStatus(proto.DoctorResult_Check_STATUS_WARNING)
	CheckFailure = CheckStatus(proto.DoctorResult_Check_STATUS_FAILURE)
)

// Check is one line of `plugdeck doctor`, shown under the plugin's name.
type Check struct {
	Status CheckStatus
	// Message says what was found.
	Message string
	// Fix says how to mend a warning or a failure.
	Fix string
}

func (p *Plugin) doctor(ctx context.Context, call *Call) (*proto.DoctorResult, error) {
	checks, err := p.Doctor(ctx, call)
	result := &proto.DoctorResult{}
	for _, check := range checks {
		result.Checks = append(result.Checks, &proto.DoctorResult_Check{
			Status: proto.DoctorResult_Check_Status(check.Status), Message: []byte(check.Message), Fix: []byte(check.Fix),
		})
	}
	return result, err
}
