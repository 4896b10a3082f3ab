package query

import "strings"

// FTS writes a condition in the syntax of SQLite's FTS5. phrase writes each of its phrases, as [Phrase.FTS] does.
func (n *Node) FTS(phrase func(Phrase) string) string {
	if n.Op == "" {
		return phrase(n.Phrase)
	}
	operands := make([]string, len(n.Children))
	for i, child := range n.Children {
		operands[i] = child.FTS(phrase)
	}
	return "(" + strings.Join(operands, " "+string(n.Op)+" ") + ")"
}

// FTS writes a phrase in the syntax of FTS5. The quotes keep any term from being read as an operator.
func (p Phrase) FTS() string {
	quoted := `"` + strings.ReplaceAll(strings.Join(p.Terms, " "), `"`, `""`) + `"`
	if p.Prefix {
		return quoted + "*"
	}
	return quoted
}
