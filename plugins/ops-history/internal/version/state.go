// Package version describes what stands at a path at one moment.
package version

import (
	"cmp"
	"crypto/sha256"
	"database/sql/driver"
	"encoding/hex"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
)

// Kind is what stands at a path. The values are stored.
type Kind byte

// The kinds.
const (
	// Unknown is the zero value: nobody looked.
	Unknown Kind = 0
	Absent  Kind = '-'
	File    Kind = 'f'
	// Link is a symbolic link, whose content is its target.
	Link   Kind = 'l'
	Folder Kind = 'd'
	// Opaque is what is not looked into: a folder that is left out, .git, a socket.
	Opaque Kind = 'o'
	// Generated is what was left out because a tool makes it again: a folder, or a file if it has a Size.
	Generated Kind = 'm'
	// Uncaptured is a place whose content nobody kept. The change's Doubt says why.
	Uncaptured Kind = 'u'
	// GitItem is one of package gitstate's items, with its value as Text. See [GitPath].
	GitItem Kind = 'g'
	// Repository is a whole git folder. Where a change makes one, Text is the digest of its refs.
	Repository Kind = 'r'
)

// ModeBits are the bits of a mode that are captured and restored.
const ModeBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// Hash is the SHA-256 of a content.
type Hash [sha256.Size]byte

// State is one version of a path. Equal states are the same version.
type State struct {
	Kind Kind
	Mode fs.FileMode
	Size int64
	// Hash is zero for a file that was not read.
	Hash Hash
	// Inode is set only for what a rollback moves without reading it.
	Inode uint64
	// Text is set only for what is git's.
	Text string
}

// Of returns the state of a file or a link with this content.
func Of(kind Kind, mode fs.FileMode, content []byte) State {
	return State{Kind: kind, Mode: mode & ModeBits, Size: int64(len(content)), Hash: sha256.Sum256(content)}
}

// HasContent reports whether the state is a file or a link.
func (s State) HasContent() bool {
	return s.Kind == File || s.Kind == Link
}

// Read reports whether the state names its content.
func (s State) Read() bool {
	return s.Hash != Hash{}
}

// Unread reports whether the state is a file or a link whose content is not known.
func (s State) Unread() bool {
	return s.HasContent() && !s.Read()
}

// Complete reports whether the state says all that is needed to make it again.
func (s State) Complete() bool {
	return s.Kind == Absent || s.Kind == Folder || s.isGit() || s.HasContent() && s.Read()
}

// Value implements [driver.Valuer].
func (s State) Value() (driver.Value, error) {
	if s.Kind == Unknown {
		return "", nil
	}
	if s.isGit() {
		return string(s.Kind) + s.Text, nil
	}
	text := fmt.Sprintf("%c %o %d", s.Kind, uint32(s.Mode), s.Size)
	if s.Read() {
		text += " " + hex.EncodeToString(s.Hash[:])
	}
	if s.Inode != 0 {
		text += fmt.Sprint("#", s.Inode)
	}
	return text, nil
}

// Scan implements [database/sql.Scanner].
func (s *State) Scan(value any) error {
	text, _ := value.(string)
	*s = (State{})
	if text == "" {
		return nil
	}
	if git := (State{Kind: Kind(text[0]), Text: text[1:]}); git.isGit() {
		*s = git
		return nil
	}
	plain, number, _ := strings.Cut(text, "#")
	inode, inodeErr := strconv.ParseUint(cmp.Or(number, "0"), 10, 64)
	fields := append(strings.Fields(plain), "", "", "", "")
	mode, modeErr := strconv.ParseUint(fields[1], 8, 32)
	size, sizeErr := strconv.ParseInt(fields[2], 10, 64)
	hash, hashErr := hex.DecodeString(fields[3])
	hashFits := len(hash) == 0 || len(hash) == sha256.Size
	if len(fields[0]) != 1 || !hashFits || cmp.Or(modeErr, sizeErr, hashErr, inodeErr) != nil {
		return fmt.Errorf("the stored file state %q is damaged", text)
	}
	s.Kind = Kind(fields[0][0])
	s.Mode = fs.FileMode(mode)
	s.Size = size
	s.Inode = inode
	copy(s.Hash[:], hash)
	return nil
}

// The types of a change.
const (
	Create = "create"
	Update = "update"
	Delete = "delete"
)

// Change is a path going from one state to another.
type Change struct {
	// Path is absolute, or a [GitPath].
	Path          string
	Before, After State
	// Doubt, if set, says why the change may be someone else's.
	Doubt string
	// From is where a folder, or a file that was not read, was moved here from.
	From string
}

// Type says what happened to the file, or returns "" if no file changed.
func (c Change) Type() string {
	switch before, after := c.Before.HasContent(), c.After.HasContent(); {
	case c.Before == c.After && c.Before.Read() && c.From == "":
		return ""
	case before && after:
		return Update
	case before:
		return Delete
	case after:
		return Create
	default:
		return ""
	}
}

// Inverse returns the change that takes c back.
func (c Change) Inverse() Change {
	return Change{Path: c.Path, Before: c.After, After: c.Before}
}
