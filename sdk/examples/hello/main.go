// Command hello is a whole plugdeck plugin.
package main

import (
	"context"

	"plugdeck/sdk"
)

type input struct {
	Name string `json:"name" jsonschema:"Who to greet"`
}

type output struct {
	Message string `json:"message"`
}

func greet(_ context.Context, _ *sdk.Call, in input) (output, error) {
	return output{Message: "Hello, " + in.Name + "!"}, nil
}

func main() {
	sdk.Serve(sdk.Plugin{
		Name:  "hello",
		Tools: []sdk.Tool{{Name: "hello_greet", Description: "Greet someone.", Handler: sdk.Func(greet), ReadOnly: true}},
	})
}
