package library

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"plugdeck/plugins/docs/internal/dependency"
	"plugdeck/plugins/docs/internal/reference"
	"plugdeck/sdk"
	"plugdeck/sdk/sdktest"
)

// However fast the machine is, a symbol that is there is either found or said to be unchecked.
func TestRunningOutOfTimeInTheLastPackageIsReported(t *testing.T) {
	var packages Packages
	declaring := func(ctx context.Context, call *sdk.Call, _ struct{}) (Declarers, error) {
		set, err := new(dependency.Finder).Of(ctx, call.Project, call.Dir)
		return packages.Declaring(ctx, call, set.Searchable(), reference.Symbols("lastName"), 2*time.Millisecond), err
	}
	host := sdktest.New(t, sdk.Plugin{Name: "test", Tools: []sdk.Tool{{Name: "declaring", Handler: sdk.Func(declaring)}}})
	host.Write("package.json", `{"dependencies":{"large":"1"}}`)
	host.Write("node_modules/large/package.json", `{"name":"large","version":"1.0.0"}`)
	for i := range 50 {
		host.Write(fmt.Sprintf("node_modules/large/%d.d.ts", i), strings.Repeat("export function notTheLastName(lastName: string): void\n", 500))
	}
	host.Write("node_modules/large/the-last.d.ts", "export function lastName(): void\n")

	if got := sdktest.Must[Declarers](host, "declaring", nil); len(got.Found) == 0 && !got.Unchecked {
		t.Errorf("got %+v", got)
	}
}
