package archive

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"plugdeck/plugins/missions"
)

// topicsFolder is where some versions of claude-command keep shared histories.
const topicsFolder = "topics"

var notInOriginalSlug = regexp.MustCompile(`[^a-z0-9-]`)

// readOriginal picks out what claude-command wrote. Its versions and its kinds of mission differ in shape.
func (r *Record) readOriginal(top gjson.Result) {
	r.Prompt = cmp.Or(top.Get("mission_prompt").Str, top.Get("survey_prompt").Str, top.Get("code").Str)
	r.Topic = top.Get("topic").Str
	r.Context = top.Get("context").Str
	r.Focus = top.Get("focus").Str
	r.SummaryFile = top.Get("summary_file").Str
	r.Results, r.Errors = map[string]missions.Answer{}, map[string]string{}
	for _, provider := range top.Get("target_providers").Array() {
		r.Providers = append(r.Providers, provider.String())
	}
	for provider, said := range originalAnswers(top).Map() {
		r.Results[provider] = missions.Answer{Content: cmp.Or(said.Get("content").Str, said.Str), Model: said.Get("model").Str,
			DisplayName: cmp.Or(said.Get("display_name").Str, provider)}
	}
	for provider, cause := range top.Get("errors").Map() {
		r.Errors[provider] = cause.String()
	}
}

func originalAnswers(top gjson.Result) gjson.Result {
	if answers := top.Get("responses"); answers.Exists() {
		return answers
	}
	return top.Get("results")
}

// discussionFiles lists where a topic's history can be, ending with where a new one
// goes. claude-command may name the file for the whole topic, in ASCII.
func (f Folder) discussionFiles(topic string) (paths []string) {
	whole := notInOriginalSlug.ReplaceAllString(strings.NewReplacer(" ", "-", "_", "-").Replace(topic), "")
	for _, folder := range []string{topicsFolder, "conversations"} {
		for _, slug := range []string{whole[:min(len(whole), maxSlug)], Slug(Subject(topic))} {
			paths = append(paths, f.path(folder, "brainstorm-"+slug+".jsonl"))
		}
	}
	return slices.Compact(paths)
}

// readDiscussion reads a shared history. claude-command names the topic only in the first turn.
func readDiscussion(path string) (turns []Turn, damaged int, err error) {
	if turns, damaged, err = readLines[Turn](path); len(turns) == 0 {
		return nil, damaged, err
	}
	if opening, named := strings.CutPrefix(turns[0].Content, "Brainstorm Topic: "); named {
		topic, _, _ := strings.Cut(opening, "\nContext: ")
		for i := range turns {
			turns[i].Topic = cmp.Or(turns[i].Topic, topicKey(topic))
		}
	}
	return turns, damaged, err
}

// threadOf returns a mission's thread, or "". claude-command records none, and names
// a thread for the time of its process's first mission, so it is found by an answer in it.
func (f Folder) threadOf(r *Record) string {
	if r.Thread != "" {
		return r.Thread
	}
	all, _ := f.Conversations(Scope{All: true}) // what cannot be read has no thread in it
	for _, c := range all {
		if c.Kind != r.Kind || c.Thread == "" {
			continue
		}
		for provider, answer := range r.Results {
			turns, _, _ := f.Private(c.Thread, provider)
			if slices.ContainsFunc(turns, func(t Turn) bool { return t.Content == answer.Content }) {
				return c.Thread
			}
		}
	}
	return ""
}
