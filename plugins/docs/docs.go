// Package docs has the inputs and results of the tools of the docs plugin,
// which searches documentation offline.
package docs

import "time"

// SearchInput is the input of docs_search.
type SearchInput struct {
	Query   string `json:"query" max:"10000" jsonschema:"A question or keywords. Also: \"a phrase\", prefix*, AND, OR, NOT"`
	Package string `json:"package,omitempty" max:"300" jsonschema:"Only this installed dependency, such as zod or net/http"`
	Source  string `json:"source,omitempty" jsonschema:"Only this source, such as project"`
	// Limit is 10 if it is left out. For a package it is then as many as fit in about 1,200 tokens.
	Limit int `json:"limit,omitempty" min:"1" max:"50" jsonschema:"Most results"`
}

// SearchResult is the result of docs_search.
type SearchResult struct {
	Results []Hit `json:"results"`
	// Problems names the sources that could not be searched.
	Problems []Problem `json:"problems,omitempty"`
	// Note says why there are no results or fewer than were found, or that they are a stranger's text.
	Note string `json:"note,omitempty"`
}

// Hit is a document that answers a query, or a declaration or a section of a package.
type Hit struct {
	// Path starts with a source, or with NAME@VERSION of a package.
	Path  string `json:"path"`
	Title string `json:"title"`
	// Heading is that of the best section, or empty for the text before the first. A declaration's is its name.
	Heading string `json:"heading"`
	Snippet string `json:"snippet"`
	// Score can be compared within one result.
	Score float64 `json:"score"`
	// Marked is Snippet with a NUL on each side of the query's words. It is for showing the hit, and is not sent.
	Marked string `json:"-"`
	// Anchor tells the section from an earlier one with the same heading. It is not sent either.
	Anchor string `json:"-"`
}

// Problem is a source that could not answer.
type Problem struct {
	Source string `json:"source"`
	Error  string `json:"error"`
}

// GetInput is the input of docs_get.
type GetInput struct {
	Path    string `json:"path" min:"1" max:"4096" jsonschema:"As docs_search gives it"`
	Section string `json:"section,omitempty" max:"1000" jsonschema:"Only this heading, with its subsections"`
	Cursor  string `json:"cursor,omitempty" jsonschema:"The last result's next"`
}

// GetResult is the result of docs_get.
type GetResult struct {
	Path  string `json:"path"`
	Title string `json:"title"`
	// FrontMatter comes with the first page of a whole document.
	FrontMatter string `json:"front_matter,omitempty"`
	Content     string `json:"content"`
	// Note says that the text is a stranger's, if it is from a package.
	Note string `json:"note,omitempty"`
	Next string `json:"next,omitempty"`
}

// ListInput is the input of docs_list.
type ListInput struct {
	Source  string `json:"source,omitempty" jsonschema:"Only this source"`
	Package string `json:"package,omitempty" max:"300" jsonschema:"The files of this dependency"`
	Cursor  string `json:"cursor,omitempty" jsonschema:"The last result's next"`
}

// ListResult is the result of docs_list. Every page has every source, with
// those of its files that fall on the page.
type ListResult struct {
	Sources []Listing `json:"sources"`
	// Packages are the project's direct dependencies. They come before the files, and are paged with them.
	Packages []Package `json:"packages"`
	// Problems names the manifests that could not be read.
	Problems []Problem `json:"problems,omitempty"`
	Next     string    `json:"next,omitempty"`
}

// Package is a dependency of the project.
type Package struct {
	Name string `json:"name"`
	// Version is the one on disk. It is "local" for a working copy that has none.
	Version string `json:"version,omitempty"`
	// Ecosystem is npm, go, python or cargo.
	Ecosystem string `json:"ecosystem"`
	// Install is the command that installs it, if it is not installed.
	Install string `json:"install,omitempty"`
	// Problem says why it is missing, if no command would install it.
	Problem string `json:"problem,omitempty"`
}

// Listing is a source and its files.
type Listing struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Location is the folder or the database. The manual has none.
	Location string `json:"location,omitempty"`
	// Error is why the source cannot be read. The rest is then as it was last indexed.
	Error        string    `json:"error,omitempty"`
	LastIndexed  time.Time `json:"last_indexed,omitzero"`
	FileCount    int       `json:"file_count"`
	SkippedCount int       `json:"skipped_count"`
	Skipped      []File    `json:"skipped"`
	Files        []File    `json:"files"`
}

// File is a document, which has a title, or a skipped file, which has a reason.
type File struct {
	Path   string `json:"path"`
	Title  string `json:"title,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// BuildInput is the input of `plugdeck docs build`.
type BuildInput struct {
	Dir    string `json:"dir" min:"1" jsonschema:"A folder of .md and .mdx files"`
	Output string `json:"output" min:"1" jsonschema:"The .db file to write"`
}

// BuildResult is the result of `plugdeck docs build`.
type BuildResult struct {
	Output    string `json:"output"`
	Bytes     int64  `json:"bytes"`
	FileCount int    `json:"file_count"`
	Skipped   []File `json:"skipped"`
}
