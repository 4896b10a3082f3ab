//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"plugdeck/host/internal/rig"
)

func withFixture(t *testing.T) *rig.Machine {
	m := rig.New(t)
	m.Configure("# mine\nplugins:\n  fixture:\n    path: fixture\n    models: true\n")
	return m
}

func TestPluginsPageSwitchesAPlugin(t *testing.T) {
	m := withFixture(t)
	b := openDashboard(t, m)
	if address, _ := eval[string](b, "location.href + document.cookie"); strings.Contains(address, "token") || strings.Contains(address, "plugdeck-") {
		t.Errorf("a script can read the token: %s", address)
	}
	b.look("overview")
	b.open("Plugins")
	b.clickIn("#plugin-docs", "Tools")
	b.look("plugins")

	b.clickIn("#plugin-fixture", "Switch off")
	b.see("fixture is off, in every project.")
	if want := "# mine\nplugins:\n  fixture:\n    path: fixture\n    models: true\n    enabled: false\n"; m.Read(m.ConfigFile()) != want {
		t.Errorf("the configuration is %q", m.Read(m.ConfigFile()))
	}
	if strings.Contains(b.text("#frame-nav"), "Fixture Form") {
		t.Error("the page of a plugin that is off is still linked")
	}
	b.clickIn("#plugin-fixture", "Switch on")
	b.open("Fixture Form")
}

func TestAFormKeepsItsTextUntilItIsSaved(t *testing.T) {
	m := withFixture(t)
	b := openDashboard(t, m)
	b.open("Fixture Form")

	b.fill("textarea", "wrong")
	b.click("Save")
	b.see("that text is <b>wrong</b>")

	const text = "<img src=x onerror=alert(1)>\nsecond line"
	b.fill("textarea", text)
	b.click("Save")
	b.answer(false)
	b.see("Cancelled.")
	if m.Read("saved.txt") != "" || b.value("textarea") != text {
		t.Fatalf("after a refusal the file has %q and the form %q", m.Read("saved.txt"), b.value("textarea"))
	}

	b.click("Save")
	if question := b.answer(true); question != "Save it?" {
		t.Errorf("the dialog asked %q", question)
	}
	b.see("<img src=x onerror=alert(1)>")
	b.see("Saved.")
	if got := m.Read("saved.txt"); got != text {
		t.Errorf("saved %q", got)
	}
}

func TestOneYesAnswersOneQuestion(t *testing.T) {
	m := withFixture(t)
	b := openDashboard(t, m)
	b.open("Fixture Form")
	b.until("two forms that ask at once", `["one", "two"].map((text) => {
		const form = document.querySelector("main form").cloneNode(true);
		form.dataset.confirm = form.elements.text.value = text;
		document.querySelector("main").append(form);
		form.requestSubmit(form.querySelector("button"));
	})`)
	if question := b.answer(false); question != "one" {
		t.Fatalf("the first question is %q", question)
	}
	if question := b.answer(true); question != "two" {
		t.Fatalf("the second question is %q", question)
	}
	b.answer(true)
	b.see("Saved.")
	if got := m.Read("saved.txt"); got != "two" {
		t.Errorf("saved %q", got)
	}
}

func TestTheKeyboardAloneSavesAForm(t *testing.T) {
	m := withFixture(t)
	b := openDashboard(t, m)
	b.open("Fixture Form")
	b.do("skip the navigation", chromedp.KeyEvent(kb.Tab+kb.Enter))
	b.until("the page to have the focus", `document.activeElement.id == "main"`)
	b.do("type and submit", chromedp.KeyEvent(kb.Tab+"typed"+kb.Tab+kb.Enter))
	b.until("the dialog, with Cancel ready", `document.activeElement.matches("dialog [value=no]")`)
	b.do("agree", chromedp.KeyEvent(kb.Tab+kb.Enter))
	b.see("Saved.")
	if got := m.Read("saved.txt"); got != "typed" {
		t.Errorf("saved %q", got)
	}
}
