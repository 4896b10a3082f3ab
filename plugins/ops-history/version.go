package opshistory

import "io/fs"

// Moment names a file at one point.
type Moment struct {
	FilePath string `json:"filePath,omitempty" jsonschema:"Needed unless the operation changed one file"`
	ID       string `json:"id,omitempty"`
	When     string `json:"when,omitempty" enum:"before,after" default:"before"`
	At       string `json:"at,omitempty" jsonschema:"Instead of id: an ISO time, or an age such as 2h"`
}

// FileVersionInput is the input of showFileVersion.
type FileVersionInput struct {
	Moment
	Cursor string `json:"cursor,omitempty"`
}

// SaveVersionInput is the input of saveFileVersion.
type SaveVersionInput struct {
	Moment
	Output string `json:"output,omitempty" jsonschema:"Write the exact bytes, unmasked, to this file"`
}

// FileVersion is the result of showFileVersion and saveFileVersion.
type FileVersion struct {
	FilePath string `json:"filePath"`
	// ID and When name the operation that the version is known from.
	ID     string `json:"id"`
	When   string `json:"when"`
	Exists bool   `json:"exists"`
	// Exact says that the bytes are proved. Note says why, if not.
	Exact    bool   `json:"exact"`
	Evidence string `json:"evidence"`
	Size     int64  `json:"size"`
	// Link says that Content is the target of a symbolic link.
	Link bool `json:"link,omitempty"`
	// Binary says that Content is left out, since it is not text.
	Binary  bool   `json:"binary,omitempty"`
	Content string `json:"content"`
	Note    string `json:"note,omitempty"`
	Next    string `json:"next,omitempty"`
	// Wrote is the file that the bytes were saved to.
	Wrote string `json:"wrote,omitempty"`
	// Mode is the file's, for saving it.
	Mode fs.FileMode `json:"-"`
}
