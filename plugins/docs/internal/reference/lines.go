package reference

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"plugdeck/plugins/docs/internal/markdown"
	"plugdeck/plugins/internal/token"
)

// line is a sentence of prose, or a line of code.
type line struct {
	text   string
	isCode bool
	// opens says that it starts a list item or a parameter's description, and so names what follows.
	opens bool
}

// linesOf returns the lines of a candidate's best passage, as plain text.
func linesOf(c candidate) (lines []line) {
	fence := fenceAfter(markdown.Fence{}, c.text[:min(int(c.best.Start), len(c.text))])
	var paragraph strings.Builder
	for raw := range strings.Lines(c.passageText()) {
		text, wasCode := strings.TrimSpace(raw), fence.Marker != ""
		fence = fenceAfter(fence, raw)
		isFence := wasCode != (fence.Marker != "")
		isCode := wasCode || paragraph.Len() == 0 && (raw[0] == '\t' || strings.HasPrefix(text, ">>>"))
		endsParagraph := text == "" || startsItem(text) || text[0] == '@'
		if isFence || isCode || endsParagraph {
			lines = appendSentences(lines, paragraph.String())
			paragraph.Reset()
		}
		switch {
		case isFence, strings.Trim(text, "|-: ") == "", text == "@example":
		case isCode:
			lines = append(lines, line{text: text, isCode: true})
		default:
			paragraph.WriteString(text + "\n")
		}
	}
	return slices.DeleteFunc(appendSentences(lines, paragraph.String()), func(l line) bool {
		// The snippet has the deprecation already.
		return c.deprecation != "" && strings.HasPrefix(strings.ToLower(strings.TrimLeft(l.text, "@. ")), "deprecated")
	})
}

func appendSentences(lines []line, paragraph string) []line {
	text := strings.Join(strings.Fields(markdown.Plain(paragraph)), " ")
	for opens := startsItem(paragraph); text != ""; opens = false {
		end := sentenceEnd(text)
		lines = append(lines, line{text: text[:end], opens: opens})
		text = strings.TrimSpace(text[end:])
	}
	return lines
}

// valuesOf says how much each line is worth showing. A line that has the question's words lends worth to its
// neighbours and to the line that opens its item, since an example or a name often stands beside what explains it.
func valuesOf(q question, analyzer *token.Analyzer, lines []line) []float64 {
	const reach, neighbourShare, openerShare, codeFactor, firstLineLift = 8, 0.6, 0.9, 2, 0.2
	values := make([]float64, len(lines))
	opener, total := 0, 0.0
	for _, c := range q.concepts {
		total += c.weight
	}
	for i, l := range lines {
		worth := q.worth(analyzer, l.text) / total
		if l.opens {
			opener = i
		}
		for j := max(0, i-reach); j < min(len(lines), i+reach); j++ {
			values[j] = max(values[j], worth*math.Pow(neighbourShare, math.Abs(float64(i-j))))
		}
		values[opener] = max(values[opener], worth*openerShare)
	}
	for i, l := range lines {
		if len(codeWords(l.text)) > 0 {
			values[i] *= codeFactor
		}
		if i == 0 {
			values[i] += firstLineLift
		}
	}
	return values
}

// choose joins the lines that say most about the question, in their order and in about size bytes.
func choose(q question, analyzer *token.Analyzer, lines []line, size int) string {
	values, order := valuesOf(q, analyzer, lines), make([]int, len(lines))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(values[b], values[a]) })
	chosen := make([]string, len(lines))
	for n, i := range order {
		if text := lines[i].text; len(text) < size {
			chosen[i], size = text, size-len(text)-1
		} else if n == 0 {
			chosen[i], size = markdown.Shorten(text, size), 0
		}
	}
	var out strings.Builder
	for i, text := range chosen {
		// A scrap such as a closing bracket means nothing without the line before it.
		if isScrap := len(text) < 10 && i > 0 && chosen[i-1] == ""; isScrap {
			chosen[i] = ""
		}
		switch {
		case chosen[i] == "":
			continue
		case out.Len() == 0:
		case chosen[i-1] == "":
			out.WriteString(" …\n")
		case lines[i].isCode || lines[i-1].isCode || lines[i].opens:
			out.WriteByte('\n')
		default:
			out.WriteByte(' ')
		}
		out.WriteString(text)
	}
	return out.String()
}
