package pages_test

import (
	"maps"
	"os"
	"strings"
	"testing"
)

const (
	skill     = "---\nname: a\ndescription: Does a.\n---\nDo a.\n"
	skillFile = ".claude/skills/a/SKILL.md"
)

func TestSkillsAreChecked(t *testing.T) {
	for source, want := range map[string]string{
		skill: "valid",
		"\ufeff" + strings.ReplaceAll(skill, "\n", "\r\n"):                      "valid",
		strings.ReplaceAll(skill, "\n", "\r"):                                   "valid",
		"---\ndescription: Use when: asked\nargument-hint: [a] [b]\n---\nDo.\n": "valid",
		"Do a.\n":                                       "It has no front matter",
		"---\nname: a\n---\nDo.\n":                      "It has no description",
		"---\ndescription: 'a\n---\nDo.":                "Its front matter does not parse",
		"---\ndescription: A.\n---\n\n":                 "It has no instructions",
		"\xff\xfe-\x00":                                 "not UTF-8",
		skill + strings.Repeat("\n", 500):               "It has 505 lines",
		strings.Replace(skill, "name: a", "name: b", 1): "is not that of its folder",
		strings.Replace(skill, "Does a.", strings.Repeat("é", 1537), 1): "has 1537 characters",
	} {
		d := newDesk(t, skillFile, source)
		d.sees(d.show("skills", "scope", "project", "name", "a"), want)
	}
}

func TestCreatingASkillReplacesNothing(t *testing.T) {
	d := newDesk(t, ".claude/skills/Old/notes.txt", "mine")
	d.post("skills", "create", "scope", "user", "name", "a", "description", "Does\na.", "instructions", "Do a.")
	if got := d.home.Read(skillFile); got != strings.Replace(skill, "Do a", "\nDo a", 1) {
		t.Errorf("got %q", got)
	}
	d.refuses("already", "skills", "create", "scope", "user", "name", "a", "description", "Other.")
	d.refuses("already", "skills", "create", "scope", "project", "name", "old", "description", "Other.")
	d.refuses("description", "skills", "create", "scope", "project", "name", "b")
	for _, name := range []string{"", "..", "../x", "a/b", "/tmp/x", ".git"} {
		for _, action := range []string{"create", "save", "delete"} {
			d.refuses("name", "skills", action, "scope", "project", "name", name, "description", "x")
		}
	}
}

func TestSavingASkill(t *testing.T) {
	original := skill + "API_TOKEN=" + secret + "\n"
	d := newDesk(t, "common/a.md", original)
	d.Link(skillFile, "../../../common/a.md")
	page := d.show("skills", "scope", "project", "name", "a")
	form := func(text string) []string {
		return []string{"scope", "project", "name", "a", "revision", d.field(page, "revision"), "text", text}
	}
	broken := strings.Replace(d.field(page, "text"), "description: ", "summary: '", 1)
	d.sees(string(d.post("skills", "compare", form(broken)...).HTML), "It cannot be saved: its front matter does not parse", "+summary")
	d.refuses("does not parse", "skills", "save", form(broken)...)
	d.post("skills", "save", form(d.field(page, "text")+"More.\n")...)
	d.holds("common/a.md", original+"More.\n")
	d.refuses("has changed since", "skills", "save", form(skill)...)
	d.Remove(".claude/skills/a")
	d.refuses("has changed since", "skills", "save", form(skill)...)
}

func TestTheUsersOwnLinkIsFollowedButNotAClones(t *testing.T) {
	d := newDesk(t)
	d.home.Write("dotfiles/a/SKILL.md", skill)
	d.home.Link(".claude/skills/a", "../../dotfiles/a")
	d.home.Link(".claude/skills/b/SKILL.md", "../../../dotfiles/a/SKILL.md")
	d.sees(d.show("skills", "scope", "user", "name", "a"), "Do a.")
	d.sees(d.show("skills", "scope", "user", "name", "b"), "!Do a.")
	d.home.Write(".claude/skills/.git/HEAD", "")
	d.sees(d.show("skills", "scope", "user", "name", "a"), "!Do a.")
	d.post("skills", "delete", "scope", "user", "name", "a")
	if d.home.Read("dotfiles/a/SKILL.md") != skill || d.home.Read(skillFile) != "" {
		t.Error("more or less than the link was deleted")
	}
}

func TestImportCopiesWholeSkillsOrNothing(t *testing.T) {
	d := newDesk(t)
	d.home.Write("pack/a/SKILL.md", skill, "pack/a/bin/run", "\xff\x00", "pack/b/SKILL.md", skill, "pack/README.md", "x")
	d.home.Link("pack/a/run", "bin/run")
	if err := os.Chmod(d.home.Path("pack/a/bin/run"), 0o700); err != nil {
		t.Fatal(err)
	}
	want := snapshot(d.home.Path("pack/a"), d.home.Path("pack/b"))
	d.home.Write("pack/a/.git/config", "x")
	d.home.Link("pack/b/key", "../README.md")
	d.refuses("key is a symbolic link", "skills", "import", "scope", "project", "folder", "~/pack")
	d.refuses("no SKILL.md", "skills", "import", "scope", "project", "folder", "~/pack/a/bin")
	d.refuses("no such file", "skills", "import", "scope", "project", "folder", "missing")
	d.home.Remove("pack/b/key")
	d.post("skills", "import", "scope", "project", "folder", ` "`+d.home.Path("pack")+`/" `)
	if got := snapshot(d.Path(".claude/skills/a"), d.Path(".claude/skills/b")); !maps.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	d.refuses("already", "skills", "import", "scope", "project", "folder", "~/pack/b/SKILL.md")
	d.Write("SKILL.md", skill)
	d.refuses("holds the skills folder", "skills", "import", "scope", "project", "folder", ".")
}

func TestADeletedSkillComesBackWhole(t *testing.T) {
	d := newDesk(t, skillFile, skill, ".claude/skills/a/.git/HEAD", "x")
	d.Link(".claude/skills/a/out", "/nowhere")
	want := snapshot(d.Root)
	d.host.Confirm = func(string) bool { return false }
	d.refuses("nothing was changed", "skills", "delete", "scope", "project", "name", "a")
	d.host.Confirm = func(string) bool { return true }
	d.post("skills", "delete", "scope", "project", "name", "a")
	if left := snapshot(d.Root); len(left) > 0 {
		t.Errorf("left: %q", left)
	}
	id := d.field(d.show("skills"), "deleted")
	d.refuses("no longer", "skills", "restore", "scope", "user", "deleted", id)
	d.Write(skillFile, "newer")
	d.refuses("already", "skills", "restore", "scope", "project", "deleted", id)
	d.Remove(".claude/skills")
	d.post("skills", "restore", "scope", "project", "deleted", id)
	if got := snapshot(d.Root); !maps.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	d.sees(d.show("skills"), "Does a.", "!Recently deleted")
}

func TestASkillMaySpeakOfTheMarker(t *testing.T) {
	const advice = "Write API_KEY=[REDACTED] in place of a key.\n"
	d := newDesk(t, skillFile, skill+"API_TOKEN="+secret+"\n")
	page := d.show("skills", "scope", "project", "name", "a")
	d.post("skills", "save", "scope", "project", "name", "a", "revision", d.field(page, "revision"), "text", d.field(page, "text")+advice)
	d.holds(skillFile, skill+"API_TOKEN="+secret+"\n"+advice)
	d.post("skills", "create", "scope", "project", "name", "b", "description", "Hides keys.", "instructions", advice)
	d.holds(".claude/skills/b/SKILL.md", "---\nname: b\ndescription: Hides keys.\n---\n\n"+advice)
}
