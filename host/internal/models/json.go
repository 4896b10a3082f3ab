package models

import (
	"context"
	"fmt"
	"strings"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"plugdeck/proto/schema"
)

// askForJSON leaves bare JSON that satisfies the schema in the answer. After a wrong answer it asks once more.
func (c *completion) askForJSON(ctx context.Context, source []byte, hide func(string) string) error {
	compiled, err := schema.Compile(source)
	if err != nil {
		return err
	}
	c.request.wantJSON(source)
	for corrected := false; ; corrected = true {
		if err := c.ask(ctx); err != nil {
			return err
		}
		text := string(c.answer.GetText())
		document := bareJSON(text)
		fault := compiled.Check([]byte(document))
		switch {
		case fault == nil:
			c.answer.Text = []byte(document)
			return nil
		case c.answer.GetTruncated():
			return fmt.Errorf("%s reached the length limit before its JSON was whole: ask for less", c.request.provider.Name)
		case corrected:
			return fmt.Errorf("%s twice gave JSON of the wrong shape (%w): try a stronger model", c.request.provider.Name, fault)
		}
		c.onText = func(string) {}
		correction := "That does not satisfy the schema: " + fault.Error() + ". Answer again, with the JSON object only."
		c.request.messages = append(c.request.messages,
			openai.ChatCompletionMessage{Role: openai.ChatMessageRoleAssistant, Content: hide(text)},
			openai.ChatCompletionMessage{Role: openai.ChatMessageRoleUser, Content: hide(correction)})
	}
}

// bareJSON strips the thinking, the code fence and the chatter that models put around an object.
func bareJSON(text string) string {
	if thought, rest, found := strings.Cut(text, "</think>"); found && !strings.HasPrefix(strings.TrimSpace(thought), "{") {
		text = rest
	}
	if start, end := strings.Index(text, "{"), strings.LastIndex(text, "}"); start >= 0 && end > start {
		return text[start : end+1]
	}
	return text
}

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
