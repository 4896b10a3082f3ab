package sdk

import (
	"reflect"
	"strings"
	"testing"
)

func TestATagThatWouldNotBeKeptIsRefused(t *testing.T) {
	type sized struct {
		Size int `default:"3"`
	}
	for want, input := range map[string]any{
		"inside Rows has a default": struct{ Rows []sized }{},
		"the default of N": struct {
			N int `default:"1.5"`
		}{},
		"field N: enum is for strings": struct {
			N int `enum:"1,2"`
		}{},
		"field M: max is for numbers": struct {
			M map[string]int `max:"2"`
		}{},
	} {
		if _, err := schemaJSON(reflect.TypeOf(input)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if _, err := optionsSchema(sized{}); err == nil {
		t.Error("an option has a default that Options would not give")
	}
}
