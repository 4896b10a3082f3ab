package models

import (
	"strings"

	"github.com/tidwall/gjson"
)

// strictSchema returns a schema as Anthropic's strict mode takes it: objects are closed, and
// bounds are left out. The whole schema is still in the prompt, and the answer is checked
// against it here. Members keep their order, since a model writes them in that order.
func strictSchema(schema gjson.Result) string {
	if !schema.IsObject() {
		return schema.Raw
	}
	var members []string
	for key, value := range schema.ForEach {
		text := value.Raw
		switch key.Str {
		case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength",
			"minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties":
			continue
		case "items":
			text = strictSchema(value)
		case "properties", "$defs", "definitions", "anyOf", "allOf":
			text = strictSchemas(value)
		}
		members = append(members, key.Raw+":"+text)
	}
	if schema.Get("properties").Exists() && !schema.Get("additionalProperties").Exists() {
		members = append(members, `"additionalProperties":false`)
	}
	return "{" + strings.Join(members, ",") + "}"
}

// strictSchemas converts each schema in an array or an object.
func strictSchemas(schemas gjson.Result) string {
	var converted []string
	for key, schema := range schemas.ForEach {
		if schemas.IsArray() {
			converted = append(converted, strictSchema(schema))
		} else {
			converted = append(converted, key.Raw+":"+strictSchema(schema))
		}
	}
	if schemas.IsArray() {
		return "[" + strings.Join(converted, ",") + "]"
	}
	return "{" + strings.Join(converted, ",") + "}"
}
