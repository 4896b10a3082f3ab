// Package tasks keeps the task queue: one Markdown file for each task, with
// YAML front matter, in the form that cmdop-claude wrote. People edit these
// files, so a change rewrites only the lines that it must.
package tasks

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"

	"plugdeck/internal/bom"
	"plugdeck/plugins/internal/frontmatter"
	"plugdeck/plugins/sidecar/internal/lazy"
	"plugdeck/plugins/sidecar/internal/markdown"
	"plugdeck/sdk/fit"
)

// format is the newest version of the file that we understand. A file without one has version 1.
const format = 1

// Status is how far a task has come.
type Status string

// The statuses.
const (
	Pending    Status = "pending"
	InProgress Status = "in_progress"
	Completed  Status = "completed"
	Dismissed  Status = "dismissed"
)

// Open reports whether the task is still to be done.
func (s Status) Open() bool { return s == Pending || s == InProgress }

func (s Status) check() error {
	if !s.Open() && s != Completed && s != Dismissed {
		return fmt.Errorf("%q is no status: use pending, in_progress, completed or dismissed", s)
	}
	return nil
}

// The sources of tasks.
const (
	Manual = "manual"
	Review = "sidecar_review"
)

// Task is one file of the queue. Times are as written there.
type Task struct {
	// ID is the file's name, whatever its front matter says: a copied file is another task.
	ID           string `yaml:"id"`
	Title        string `yaml:"title"`
	Description  string `yaml:"-"`
	Priority     string `yaml:"priority"`
	Status       Status `yaml:"status"`
	Source       string `yaml:"source"`
	CreatedAt    string `yaml:"created_at"`
	ContextFiles Files  `yaml:"context_files,omitempty"`
	// SourceItemID is the finding that made the task.
	SourceItemID string `yaml:"source_item_id,omitempty"`
	// Check is set where that finding is ours, so that its absence closes the task.
	Check       string `yaml:"check,omitempty"`
	ExpiresAt   string `yaml:"expires_at,omitempty"`
	CompletedAt string `yaml:"completed_at,omitempty"`
	// ClosedBy is "review" if the task closed itself. It then opens again if its finding returns.
	ClosedBy string `yaml:"closed_by,omitempty"`
	Format   int    `yaml:"format"`
}

// Files is a list of paths, or one by itself.
type Files []string

// UnmarshalYAML takes either form.
func (f *Files) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*f = Files{node.Value}
		return nil
	}
	return node.Decode((*[]string)(f))
}

// Expired reports whether the task's expires_at has passed.
func (t Task) Expired(now time.Time) bool {
	var when time.Time
	return yaml.Unmarshal([]byte(t.ExpiresAt), &when) == nil && !when.IsZero() && when.Before(now)
}

func (t Task) rank() int {
	return slices.Index([]string{"critical", "high", "medium", "low"}, t.Priority)
}

func (t Task) checkPriority() error {
	if t.rank() < 0 {
		return fmt.Errorf("%q is no priority: use critical, high, medium or low", t.Priority)
	}
	return nil
}

// Validate says what keeps a new task from being written and read back.
func (t Task) Validate() error {
	switch all := t.Title + t.Description + strings.Join(t.ContextFiles, ""); {
	case t.Title == "":
		return errors.New("a task needs a title")
	case strings.Contains(all, "\x00"):
		return errors.New("a task cannot hold a NUL character")
	case strings.ContainsFunc(strings.Join(t.ContextFiles, ""), func(r rune) bool { return !unicode.IsGraphic(r) }):
		return errors.New("a context file's name cannot hold a tab or a line break")
	case len(all) > maxFile/8:
		return fmt.Errorf("a task holds at most %d KiB: put the rest in a file and name that", maxFile/8>>10)
	}
	return t.checkPriority()
}

var (
	topKey     = lazy.Regexp(`(?m)^[A-Za-z_]+[ \t]*:`)
	plainTitle = lazy.Regexp(`(?m)^title:[ \t]*([^'"\s].*?)\s*$`)
)

// plainError rewords the decoder's complaint about a value, which would name Go's types.
func plainError(err error) error {
	misfit, ok := errors.AsType[*yaml.TypeError](err)
	if !ok {
		return fmt.Errorf("its front matter does not parse: %s", strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if line, _, isMisfit := strings.Cut(misfit.Errors[0], ": cannot unmarshal"); isMisfit {
		return fmt.Errorf("%s has the wrong kind of value: write one key and one value, as in \"priority: high\"", line)
	}
	return errors.New(misfit.Errors[0])
}

// Parse reads a task file. One without front matter is a pending task.
func Parse(id, source string) (Task, error) {
	if strings.Contains(source, "\x00") {
		return Task{}, fmt.Errorf("%s.md is not UTF-8 text: save it as UTF-8", id)
	}
	source = markdown.NormalizeNewlines(bom.Decode(source))
	block := frontmatter.Find(source)
	// The first line end stands for the line of dashes, so that an error has the file's line number.
	front := "\n" + topKey().ReplaceAllStringFunc(source[block.Start:block.End], strings.ToLower)
	var t Task
	err := yaml.Unmarshal([]byte(front), &t)
	if title := plainTitle().FindStringSubmatch(front); err != nil && title != nil {
		// People type a colon or a bracket in a title without quoting it.
		t = Task{Title: title[1]}
		err = yaml.Unmarshal([]byte(strings.Replace(front, title[0], "", 1)), &t)
	}
	t.ID = id
	t.Description = strings.TrimSpace(source[block.Body:])
	firstLine, _, _ := strings.Cut(t.Description, "\n")
	t.Title = cmp.Or(t.Title, fit.Line(strings.TrimLeft(firstLine, "# "), 200))
	t.Priority, t.Source = cmp.Or(word(t.Priority), "medium"), cmp.Or(t.Source, Manual)
	if t.Status = cmp.Or(Status(word(string(t.Status))), Pending); t.Status == "done" {
		t.Status = Completed
	}
	switch {
	case t.Format > format:
		err = fmt.Errorf("it has format %d, and this plugdeck knows %d: upgrade plugdeck", t.Format, format)
	case err != nil:
		err = plainError(err)
	case block.Body == 0 && t.Description == "":
		err = errors.New("it is empty: write the task in it, or delete it")
	case block.Body == 0 && strings.HasPrefix(t.Description, "---"):
		err = fmt.Errorf("its front matter has no closing %q", "---")
	default:
		err = errors.Join(t.Status.check(), t.checkPriority())
	}
	if err != nil {
		return Task{}, fmt.Errorf("%s.md: %w", id, err)
	}
	return t, nil
}

func word(text string) string {
	return strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToLower(strings.TrimSpace(text)))
}

func (t Task) encode() ([]byte, error) {
	t.Format = format
	var front bytes.Buffer
	encoder := yaml.NewEncoder(&front)
	encoder.SetIndent(2)
	if err := encoder.Encode(t); err != nil {
		return nil, err
	}
	return []byte("---\n" + front.String() + "---\n\n" + t.Description + "\n"), nil
}

// set gives a key of the front matter a one-line value, or removes it if value is empty.
func set(source, key, value string) string {
	newline := markdown.LineEnd(source, 0)
	block := frontmatter.Find(source)
	start, end := block.Start, block.End
	if block.Body == 0 {
		if value == "" {
			return source
		}
		mark, body := bom.Cut(source)
		return mark + "---" + newline + key + ": " + value + newline + "---" + newline + body
	}
	line := regexp.MustCompile(`(?im)^` + key +
		`[ \t]*:([^#\r\n]*?)(?:[ \t]+#[^\r\n]*|[ \t]*)\r?\n`).FindStringSubmatchIndex(markdown.ReplaceLoneCR(source)[start:end])
	switch {
	case line != nil && value == "":
		return source[:start+line[0]] + source[start+line[1]:]
	case line != nil:
		return source[:start+line[2]] + " " + value + source[start+line[3]:]
	case value == "":
		return source
	}
	return source[:end] + key + ": " + value + newline + source[end:]
}

var idForm = lazy.Regexp(`^(?i:T-?)?(\d{1,9})$`)

// number returns the number in an id such as T-001, t-1 or 1, or 0.
func number(id string) int {
	match := idForm().FindStringSubmatch(strings.TrimSpace(id))
	if match == nil {
		return 0
	}
	n, _ := strconv.Atoi(match[1]) // at most nine digits
	return n
}

func stamp(now time.Time) string { return now.UTC().Format(time.RFC3339) }
