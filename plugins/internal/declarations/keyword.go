package declarations

import (
	"strings"
)

// keywordKinds has the words that open a declaration in the languages that have no scanner of their own.
const keywordKinds = "defmodule:type defprotocol:type class:type struct:type enum:type trait:type mixin:type object:type interface:type " +
	"data:type newtype:type type:type contract:type def:function defp:function defmacro:macro fn:function func:function function:function"

// extractByKeyword finds the lines that begin with a declaring word, after any modifiers, and gives
// their names and lines. A dotted name, as Elixir and Lua have, gives the owner too.
func extractByKeyword(_, source string) (found []Declaration) {
	const modifiers = "pub export local abstract final sealed case public private static async"
	number := 0
	for line := range strings.Lines(source) {
		number++
		keyword, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		isPrivate := keyword == "local" || keyword == "private" || keyword == "defp"
		for oneOf(keyword, modifiers) {
			keyword, rest, _ = strings.Cut(rest, " ")
		}
		_, kind, isKeyword := strings.Cut(" "+keywordKinds, " "+keyword+":")
		name := strings.TrimRight(rest[:len(rest)-len(strings.TrimLeftFunc(rest, isInDottedName))], ".")
		if !isKeyword || name == "" {
			continue
		}
		kind, _, _ = strings.Cut(kind, " ")
		dot := strings.LastIndexByte(name, '.')
		found = append(found, Declaration{
			Name: name[dot+1:], Owner: name[:max(dot, 0)], Kind: Kind(kind), Line: number, Public: !isPrivate, Signature: oneLine(line),
		})
	}
	return found
}

func isInDottedName(r rune) bool {
	return r == '_' || r == '.' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}
