package tools

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/tidwall/gjson"

	registrybrowser "plugdeck/plugins/registry-browser"
	"plugdeck/plugins/registry-browser/internal/client"
	"plugdeck/plugins/registry-browser/internal/probe"
	"plugdeck/sdk/fit"
)

// maxDescription is where Claude Code cuts a description, and a server's instructions.
const maxDescription = 4096

// tokensIn estimates a token at four bytes.
func tokensIn(texts ...string) int { return (len(strings.Join(texts, "")) + 3) / 4 }

func schemaOf(tool json.Marshaler) string {
	encoded, _ := tool.MarshalJSON() // It has just been decoded.
	return gjson.GetBytes(encoded, "inputSchema").Raw
}

// costOf lists a server's tools with the context that each takes, and returns the whole server's.
func costOf(key string, offer probe.Offer, hide func(string) string) (tools []registrybrowser.Tool, total int) {
	sent := func(text string) string { return fmt.Sprintf("%.*s", maxDescription, text) }
	total = tokensIn(sent(offer.Instructions))
	for _, tool := range offer.Tools {
		tokens := tokensIn("mcp__", key, "__", tool.Name, sent(tool.Description), schemaOf(tool))
		tools = append(tools, registrybrowser.Tool{
			Name: fit.Line(hide(tool.Name), 128), Description: fit.Line(hide(tool.Description), maxDescription), Tokens: tokens,
		})
		total += tokens
	}
	return tools, total
}

func digestOf(offer probe.Offer) client.LastCheck {
	digest := func(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }
	check := client.LastCheck{Instructions: digest(offer.Instructions), Tools: map[string]client.ToolDigest{}}
	for _, tool := range offer.Tools {
		check.Tools[fmt.Sprintf("%.128s", tool.Name)] = client.ToolDigest{Description: digest(tool.Description), Schema: digest(schemaOf(tool))}
	}
	return check
}

// changes says how two checks differ. A first check has none.
func changes(before, after client.LastCheck, hide func(string) string) (sentences []string) {
	if before.Tools == nil {
		return nil
	}
	names := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(after.Tools)) {
		old, known := before.Tools[name]
		if !known {
			names["New"] = append(names["New"], name)
			continue
		}
		if old.Description != after.Tools[name].Description {
			names["Description changed"] = append(names["Description changed"], name)
		}
		if old.Schema != after.Tools[name].Schema {
			names["Inputs changed"] = append(names["Inputs changed"], name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(before.Tools)) {
		if _, remains := after.Tools[name]; !remains {
			names["Removed"] = append(names["Removed"], name)
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(names)) {
		sentences = append(sentences, kind+": "+fit.Line(hide(strings.Join(names[kind], ", ")), 1000)+".")
	}
	if before.Instructions != after.Instructions {
		sentences = append(sentences, "The server's instructions changed.")
	}
	return sentences
}

// Cost says in a few words what a server takes of the context.
func Cost(tools, tokens int) string {
	return fmt.Sprintf("%s, about %s tokens of context", english.Plural(tools, "tool", ""), humanize.Comma(int64(tokens)))
}
