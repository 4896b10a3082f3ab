// Package terminal shows results, progress and questions to a person. Text from
// plugins passes through [Harmless], so that it cannot drive the terminal.
package terminal

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"

	"plugdeck/host/internal/kernel"
	"plugdeck/internal/bom"
	"plugdeck/proto"
	"plugdeck/sdk"
)

// Terminal is the standard streams of a command.
type Terminal struct {
	// Yes answers every confirmation.
	Yes bool

	mu      sync.Mutex
	lines   *bufio.Reader
	drawing bool
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// Harmless spells out the characters that a terminal would obey.
func Harmless(text string) string {
	var safe strings.Builder
	for i, r := range text {
		isLayout := r == '\n' || r == '\t' || strings.HasPrefix(text[i:], "\r\n")
		if isObeyed := unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r); isObeyed && !isLayout {
			safe.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// Styled returns text in one of the sdk's styles, if standard output shows colour.
func Styled(style, text string) string {
	code := map[string]string{"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}[style]
	text = Harmless(text)
	if code == "" || os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb" || !isTerminal(os.Stdout) {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// Print writes a plugin's text, and ends it with a line break.
func Print(out io.Writer, spans []*proto.Span) error {
	buffered := bufio.NewWriter(out)
	last := "\n"
	for _, span := range spans {
		if len(span.GetText()) > 0 {
			last = string(span.GetText())
			_, _ = buffered.WriteString(Styled(span.GetStyle(), last)) // Flush reports it
		}
	}
	if !strings.HasSuffix(last, "\n") {
		_ = buffered.WriteByte('\n')
	}
	return buffered.Flush()
}

// Caller returns the command line as a front door.
func (t *Terminal) Caller() kernel.Caller {
	caller := kernel.Caller{Door: sdk.DoorCommand, Confirm: t.Confirm, Ask: t.ask}
	if isTerminal(os.Stderr) && os.Getenv("TERM") != "dumb" {
		caller.Progress = t.draw
	}
	return caller
}

func (t *Terminal) draw(p kernel.Progress) {
	const cells = 20
	t.mu.Lock()
	defer t.mu.Unlock()
	line := strings.Join(strings.Fields(Harmless(p.Message)), " ")
	if share := p.Done / p.Total; p.Total > 0 && share >= 0 {
		filled := int(min(share, 1) * cells)
		line = fmt.Sprintf("%s%s %3.0f%% %s", strings.Repeat("█", filled), strings.Repeat("░", cells-filled), min(share, 1)*100, line)
	}
	if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && width > 1 {
		line = fmt.Sprintf("%.*s", width-1, line)
	}
	fmt.Fprint(os.Stderr, "\r\x1b[K", line)
	t.drawing = true
}

// Clear wipes the progress bar.
func (t *Terminal) Clear() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.drawing {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
		t.drawing = false
	}
}

// Confirm asks the person for a yes, if there is one.
func (t *Terminal) Confirm(ctx context.Context, message string) error {
	if t.Yes {
		return nil
	}
	line, err := t.ask(ctx, strings.TrimRight(message, " \n")+"\nGo ahead? [y/N]", false)
	if answer := strings.ToLower(strings.TrimSpace(line)); err == nil && answer != "y" && answer != "yes" {
		return kernel.ErrDeclined
	}
	return err
}

// ask reads a line from the person, if there is one.
func (t *Terminal) ask(ctx context.Context, prompt string, secret bool) (string, error) {
	if !isTerminal(os.Stdin) || !isTerminal(os.Stderr) {
		return "", kernel.ErrNobodyToAsk
	}
	t.Clear()
	prompt = Harmless(strings.TrimRight(prompt, " \n")) + " "
	if secret {
		return ReadSecret(ctx, prompt)
	}
	fmt.Fprint(os.Stderr, prompt)
	if t.lines == nil {
		t.lines = bufio.NewReader(os.Stdin)
	}
	line, err := await(ctx, func() (string, error) { return t.lines.ReadString('\n') })
	if err != nil {
		return "", kernel.ErrDeclined
	}
	return strings.TrimRight(line, "\r\n"), nil
}

// await runs a blocking read, and returns early on Ctrl-C. The process ends soon after, and the read with it.
func await(ctx context.Context, read func() (string, error)) (string, error) {
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		fmt.Fprintln(os.Stderr)
		return "", ctx.Err()
	}
}

// ReadAll reads standard input as text, and refuses more than limit bytes.
func ReadAll(ctx context.Context, limit int64) (string, error) {
	return await(ctx, func() (string, error) {
		content, err := io.ReadAll(io.LimitReader(os.Stdin, 2*limit+4)) // UTF-16 takes up to twice the bytes, and its mark
		if content = bom.Decode(content); int64(len(content)) > limit {
			return "", fmt.Errorf("standard input is larger than the limit of %d bytes", limit)
		}
		if err == nil && !utf8.Valid(content) {
			return "", errors.New("standard input is not UTF-8 text: convert it, with iconv for example")
		}
		return string(content), err
	})
}

// ReadSecret reads a line without showing it, or all of standard input if that is no terminal.
func ReadSecret(ctx context.Context, prompt string) (string, error) {
	descriptor := int(os.Stdin.Fd())
	state, err := term.GetState(descriptor)
	if err != nil {
		return ReadAll(ctx, 1<<16)
	}
	defer func() { _ = term.Restore(descriptor, state) }() // Ctrl-C would leave the echo off
	fmt.Fprint(os.Stderr, prompt)
	return await(ctx, func() (string, error) {
		secret, err := term.ReadPassword(descriptor)
		fmt.Fprintln(os.Stderr)
		return string(secret), err
	})
}
