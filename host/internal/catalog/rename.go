package catalog

import (
	"regexp"
	"strings"
)

// RenameTools replaces each name of a plugin's tools in a text that the plugin wrote.
// Quoted text stays as it is, and so does a name that is a plain word.
func (c *Catalog) RenameTools(text string, plugin *Plugin, rename func(*Tool) string) string {
	tools := c.ToolsOf(plugin)
	words := regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|\B'[^'\n]*'|\S*[^\s,.:;]`)
	return words.ReplaceAllStringFunc(text, func(word string) string {
		isPlainWord := !strings.Contains(word, "_") && word == strings.ToLower(word)
		for _, tool := range tools {
			if word == tool.Declared.GetName() && !isPlainWord {
				return rename(tool)
			}
		}
		return word
	})
}
