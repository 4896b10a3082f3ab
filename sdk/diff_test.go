package sdk

import (
	"regexp"
	"strings"
	"testing"
)

func TestADiffsLinesAreToldApartAndStayText(t *testing.T) {
	html := string(DiffHTML("--- a\n+++ a\n@@ -1,2 +1,2 @@\n <b>\n--- a comment\r\n+++i\nMode changed\n--- b\n+++ b\n@@ -1 +1 @@\n+x\n"))
	var classes []string
	for _, match := range regexp.MustCompile(`<span class="(\w*)">`).FindAllStringSubmatch(html, -1) {
		classes = append(classes, match[1])
	}
	if got := strings.Join(classes, ","); got != "file,file,hunk,,del,add,file,file,file,hunk,add" || strings.Contains(html, "<b>") {
		t.Errorf("got %s in %s", got, html)
	}
}
