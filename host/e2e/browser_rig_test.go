//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"plugdeck/host/internal/rig"
)

// browser is headless Chromium on a machine's dashboard. Any error in its console fails the test.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func openDashboard(t *testing.T, m *rig.Machine) *browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(needs(t, "E2E_CHROMIUM", "Chromium")), chromedp.UserDataDir(m.Tmp+"/chromium"), chromedp.DisableGPU,
		chromedp.NoInheritEnv, chromedp.Env(m.Env...),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	address := m.ServeHTTP()
	ctx, stop := chromedp.NewExecAllocator(t.Context(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &browser{t, ctx}
	console, heard := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(heard)
		for message, err := range console {
			if err != nil {
				return
			}
			if message.IsException() || message.Type == "error" {
				t.Errorf("the browser's console: %s", message)
			}
		}
	}()
	t.Cleanup(func() { closeTab(); stop(); <-heard })
	b.do("open the dashboard", chromedp.EmulateViewport(1280, 800), chromedp.Navigate(address))
	return b
}

func (b *browser) do(what string, steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, rig.Patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatalf("%s: %v", what, err)
	}
}

// eval runs a JavaScript expression, in which each %s is an argument as a literal.
func eval[T any](b *browser, expression string, args ...any) (T, error) {
	for i, arg := range args {
		literal, _ := json.Marshal(arg)
		args[i] = string(literal)
	}
	return chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(expression, args...)))
}

// until waits for an expression to be truthy, across navigations.
func (b *browser) until(what, expression string, args ...any) {
	b.t.Helper()
	for deadline := time.Now().Add(rig.Patience / 2); ; time.Sleep(25 * time.Millisecond) {
		holds, err := eval[bool](b, `document.readyState == "complete" && !!(`+expression+`)`, append([]any{}, args...)...)
		if holds {
			return
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("gave up waiting for %s (%v). The page shows:\n%s", what, err, b.text("body"))
		}
	}
}

// text returns what an element shows, or "".
func (b *browser) text(selector string) string {
	text, _ := eval[string](b, `document.querySelector(%s)?.innerText ?? ""`, selector)
	return text
}

// value returns what a field holds.
func (b *browser) value(selector string) string {
	value, _ := eval[string](b, `document.querySelector(%s)?.value ?? ""`, selector)
	return value
}

// open follows the navigation's link to a page.
func (b *browser) open(title string) {
	b.t.Helper()
	b.leave(func() { b.clickIn("#frame-nav", title) })
	b.until("the page "+title, `document.querySelector("h1").innerText == %s`, title)
}

// follow clicks a link in the page, and waits for the next page.
func (b *browser) follow(label string) {
	b.t.Helper()
	b.leave(func() { b.click(label) })
}

func (b *browser) leave(act func()) {
	b.t.Helper()
	b.until("the page", `window.leaving = true`)
	act()
	b.until("the next page", `!window.leaving`)
}

// click clicks the button, link, label or summary in the page whose text is label, or else contains it.
func (b *browser) click(label string) {
	b.t.Helper()
	b.clickIn("main", label)
}

func (b *browser) clickIn(selector, label string) {
	b.t.Helper()
	b.until(fmt.Sprintf("something to click named %q in %s", label, selector), `(() => {
		const all = [...document.querySelectorAll(%s + " :is(button, a, label, summary)")].filter((e) => e.checkVisibility() && !e.closest("[aria-busy] > :not(.working)"));
		const found = all.find((e) => e.innerText.trim() == %[2]s) ?? all.find((e) => e.innerText.includes(%[2]s));
		found?.focus();
		found?.click();
		return found;
	})()`, selector, label)
}

// fill sets a field or a select as typing would.
func (b *browser) fill(selector, value string) {
	b.t.Helper()
	b.until("the field "+selector, `(() => {
		const field = [...document.querySelectorAll(%s)].find((e) => e.checkVisibility());
		if (!field) return false;
		field.focus();
		field.value = %s;
		for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, {bubbles: true}));
		return true;
	})()`, selector, value)
}

// answer waits for the confirmation dialog, answers it, and returns its question.
func (b *browser) answer(yes bool) string {
	b.t.Helper()
	b.until("the dialog", `document.querySelector("#frame-dialog[open]")`)
	question := b.text("#frame-question")
	b.clickIn("#frame-dialog", map[bool]string{true: "Go ahead", false: "Cancel"}[yes])
	return question
}

// see waits until the page, or its notice, shows text.
func (b *browser) see(text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("the text %q", text), `(document.querySelector("main").innerText + document.querySelector("#frame-toast").innerText).includes(%s)`, text)
}

// look fails the test if the page is wider than a phone, a small window or a large one.
// If E2E_SCREENSHOTS names a folder, it saves the page there at each width.
func (b *browser) look(name string) {
	b.t.Helper()
	for _, view := range []struct {
		scheme string
		width  int64
	}{{"light", 390}, {"dark", 800}, {"light", 1280}} {
		b.do("resize", chromedp.EmulateViewport(view.width, 800))
		media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: view.scheme}}}
		if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, media); err != nil {
			b.t.Fatal(err)
		}
		if width, _ := eval[int64](b, `document.documentElement.scrollWidth`); width > view.width {
			b.t.Errorf("%s is %d px wide in a window of %d", name, width, view.width)
		}
		if dir := os.Getenv("E2E_SCREENSHOTS"); dir != "" {
			b.until("the top of the page", `scrollTo(0, 0), document.querySelector("#frame-toast").hidden = true`)
			image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			b.until("the notice", `!(document.querySelector("#frame-toast").hidden = false)`)
			if err = errors.Join(err, os.MkdirAll(dir, 0o755)); err == nil {
				err = os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s-%d.png", strings.ReplaceAll(name, " ", "-"), view.width)), image, 0o644)
			}
			if err != nil {
				b.t.Fatal(err)
			}
		}
	}
}
