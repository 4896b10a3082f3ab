package cli

import (
	"testing"

	"plugdeck/host/internal/catalog"
)

func TestTheCatalogKnowsEveryCommandOfTheHost(t *testing.T) {
	for _, command := range newApp().root.Commands() {
		if !catalog.HostCommand(command.Name()) {
			t.Errorf("a plugin could take the name %s", command.Name())
		}
	}
}
