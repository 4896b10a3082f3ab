package checks

import (
	"cmp"
	"fmt"
	"strings"

	"plugdeck/plugins/sidecar"
	"plugdeck/plugins/sidecar/internal/finding"
	"plugdeck/plugins/sidecar/internal/instructions"
)

// maxLines is the length above which the client's manual says that instructions are followed less.
const maxLines = 200

// misloads reports a fault of a whole file, or of the text in it that reference gives.
func (c *checker) misloads(file *instructions.File, severity sidecar.Severity, check, reference, message, evidence string) {
	f := sidecar.Finding{Category: sidecar.Configuration, Severity: severity, Check: check, Message: message, Evidence: evidence}
	f.ID = finding.NewID(check, file.Path, reference)
	f.Reference = cmp.Or(reference, file.Path)
	c.found.Add(file, max(0, strings.Index(file.Source, reference)), f)
}

// loading reports files that Claude Code loads wrongly, dearly or not at all.
func (c *checker) loading() {
	var sound []*instructions.File
	for i, cost := range instructions.Costs(c.Files) {
		file := c.Files[i]
		switch {
		case file.Excluded:
			continue
		case file.Err != nil:
			c.misloads(file, sidecar.High, "unreadable", "", file.Path+" is not loaded", file.Err.Error())
			continue
		case strings.Contains(file.Source, "\x00"):
			c.misloads(file, sidecar.High, "unreadable", "", file.Path+" is not UTF-8 text: save it as UTF-8", "it holds NUL bytes, as UTF-16 does")
			continue
		case cost.Loads == instructions.Never && file.Misplaced() != "":
			c.misloads(file, sidecar.Medium, "place", "", file.Path+" is never loaded: move or rename it", file.Misplaced())
			continue
		case cost.Loads == instructions.Always && cost.Lines > maxLines:
			c.misloads(file, sidecar.Low, "size", "",
				fmt.Sprintf("%s is over %d lines: move what few tasks need into rules with paths, or skills", file.Path, maxLines),
				fmt.Sprintf("its %d lines cost about %d tokens in every session", cost.Lines, cost.Tokens))
		}
		if name := file.Miscased(); name != "" {
			c.misloads(file, sidecar.Medium, "case", "", file.Path+" loads only on a disk that ignores case: rename it",
				"Claude Code looks for "+name)
		}
		c.header(file)
		c.dropped(file)
		c.outOfReach(file)
		sound = append(sound, file)
	}
	c.hidden(sound)
}

func (c *checker) header(file *instructions.File) {
	switch header := file.Header; {
	case file.Kind == instructions.Rule:
		c.rule(file)
	case file.HeaderErr != nil:
		// The client may repairYAML more than we do, so this proves nothing.
	case file.Kind == instructions.Agent && file.Front != "" && (header.Name == "" || header.Description == ""):
		c.misloads(file, sidecar.Medium, "header", "", file.Path+" is not loaded as an agent", "its front matter needs both name and description")
	case file.Kind == instructions.Skill && len([]rune(header.Description+header.WhenToUse)) > instructions.MaxDescription:
		c.misloads(file, sidecar.Low, "header", "", "the description of "+file.Path+" is cut short",
			fmt.Sprintf("Claude Code lists %d characters of description and when_to_use", instructions.MaxDescription))
	}
}
