package sdk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"plugdeck/proto"
	"plugdeck/sdk/internal/encode"
)

// Tool is a function that a model, a person or a program can call.
type Tool struct {
	// Name is at most 49 letters, digits, - and _. Start it with the plugin's
	// name, since all plugins share one list.
	Name string
	// Description is read by the model, and costs the user context. Its first
	// sentence is also the command's summary.
	Description string
	// Handler is made by [Func].
	Handler Handler

	// ReadOnly promises that the tool changes nothing of the user's.
	ReadOnly bool
	// Destructive says that it may overwrite or delete.
	Destructive bool
	// Idempotent says that repeating a call has no further effect.
	Idempotent bool
	// OpenWorld says that it reaches beyond this machine.
	OpenWorld bool

	// AlwaysLoad keeps Claude Code from hiding the tool behind its tool search.
	AlwaysLoad bool
	// PeopleOnly keeps the tool off MCP. It needs a Command.
	PeopleOnly bool
	// Command, if it has a name, offers the tool as `plugdeck PLUGIN NAME`.
	Command Command
}

// Command is how a tool looks on the command line. Properties are named as in
// JSON; each one becomes a flag, so filePath and file_path are --file-path.
type Command struct {
	Name string
	// Args are the properties given by position. The last may be a list.
	Args []string
	// Short maps a property to a one-letter flag.
	Short map[string]string
	// Stdin is a property that is read from standard input when given as "-".
	Stdin   string
	Example string
	// TopLevel also offers the command as `plugdeck TOPLEVEL`. The host refuses a
	// name that one of its own commands, a plugin or an earlier command has.
	TopLevel string
}

// Handler is a typed function, ready for a [Tool].
type Handler struct {
	input reflect.Type
	run   func(ctx context.Context, call *Call, input []byte) (any, error)
	print func(text *Text, call *Call, out any)
}

// Func makes a tool's handler from a function of two structs.
//
// In gives the input schema. A field is required unless its json tag has
// omitempty or omitzero, or it has a default. These tags add to it:
//
//	jsonschema:"…"   the description
//	enum:"a,b"       the allowed strings
//	min:"1" max:"9"  bounds on a number, or on the length of a string or a list
//	default:"100"    the value of a top-level field that the caller leaves out
//
// The input is valid by the time that fn runs. An error, or a panic, becomes a
// tool error: say in it what went wrong and what to do next. Out is sent as one
// JSON object, with nil slices as [] and secrets masked. Over MCP it must stay
// within 40,000 characters: see [Paginate]. If Out is a [Printer], commands show that.
func Func[In, Out any](fn func(context.Context, *Call, In) (Out, error)) Handler {
	return Handler{
		input: reflect.TypeFor[In](),
		run: func(ctx context.Context, call *Call, input []byte) (any, error) {
			var in In
			if err := errors.Join(setDefaults(reflect.ValueOf(&in).Elem()), json.Unmarshal(input, &in)); err != nil {
				return nil, fmt.Errorf("invalid input: %w", err)
			}
			return fn(ctx, call, in)
		},
	}
}

// Printed is [Func] for a result that is no [Printer], such as one whose package does not
// import the sdk. show writes the result for a person, when the tool is run as a command.
func Printed[In, Out any](fn func(context.Context, *Call, In) (Out, error), show func(*Text, *Call, Out)) Handler {
	handler := Func(fn)
	handler.print = func(text *Text, call *Call, out any) { show(text, call, out.(Out)) }
	return handler
}

func (t *Tool) describe() (*proto.Tool, error) {
	if t.Handler.run == nil {
		return nil, errors.New("it has no handler: make one with sdk.Func")
	}
	schema, err := schemaJSON(t.Handler.input)
	if err != nil {
		return nil, err
	}
	described := &proto.Tool{
		Name: t.Name, Description: t.Description, InputSchema: schema,
		ReadOnly: t.ReadOnly, Destructive: t.Destructive, Idempotent: t.Idempotent, OpenWorld: t.OpenWorld,
		AlwaysLoad: t.AlwaysLoad, PeopleOnly: t.PeopleOnly,
	}
	if c := t.Command; c.Name != "" {
		described.Command = &proto.Command{
			Name: c.Name, Args: c.Args, Short: c.Short, Stdin: c.Stdin, Example: c.Example, TopLevel: c.TopLevel,
		}
	}
	return described, nil
}

func (t *Tool) invoke(ctx context.Context, call *Call, request *proto.ToolCall) (*proto.ToolResult, error) {
	out, err := t.Handler.run(ctx, call, request.GetInput())
	if err != nil {
		return nil, err
	}
	result := &proto.ToolResult{ExitStatus: call.exitStatus.Load()}
	if result.Json, err = encode.JSON(out); err != nil {
		return nil, fmt.Errorf("encode the result: %w", err)
	}
	if !request.GetWantText() {
		return result, nil
	}
	var text Text
	if t.Handler.print != nil {
		t.Handler.print(&text, call, out)
	} else if printer, ok := out.(Printer); ok {
		printer.Print(&text)
	}
	result.Text = text.spans
	return result, nil
}
