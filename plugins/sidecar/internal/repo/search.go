package repo

import (
	"bytes"
	"context"
	"iter"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"plugdeck/sdk/bom"
)

// Presence is how firmly the project's files hold a word.
type Presence uint32

// The degrees of presence.
const (
	Absent    Presence = iota
	InComment          // only on comment lines, or in records
	InCode
)

// needle is a phrase, found by way of its longest identifier.
type needle struct {
	text   []byte
	offset int // of that identifier in text
	found  atomic.Uint32
}

// searcher finds many phrases in one pass over a text.
type searcher struct {
	byWord map[string][]*needle
	// lengths has, for each first byte, a bit for each length of word that is wanted.
	lengths [256]uint64
	needles map[string]*needle
}

func newSearcher(phrases []string) *searcher {
	s := &searcher{byWord: map[string][]*needle{}, needles: map[string]*needle{}}
	for _, phrase := range phrases {
		if word := longestWord(phrase); word != "" && s.needles[phrase] == nil {
			s.needles[phrase] = &needle{text: []byte(phrase), offset: strings.Index(phrase, word)}
			s.byWord[word] = append(s.byWord[word], s.needles[phrase])
			s.lengths[word[0]] |= 1 << (len(word) & 63)
		}
	}
	return s
}

// Search looks for each phrase, as whole words, in every file that is neither
// a document nor a lock file. It reads each file once, and stops when all are found.
func (t *Tree) Search(ctx context.Context, phrases []string) map[string]Presence {
	s := newSearcher(phrases)
	var next, settled atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), 8) {
		workers.Go(func() {
			buffer := make([]byte, MaxRead)
			for int(settled.Load()) < len(s.needles) && ctx.Err() == nil {
				i := int(next.Add(1)) - 1
				if i >= len(t.Files) {
					return
				}
				if name := t.Files[i]; !t.links[name] && Searched(name) {
					settled.Add(s.mark(readInto(buffer, t.Root+"/"+name), IsRecord(name)))
				}
			}
		})
	}
	workers.Wait()
	found := make(map[string]Presence, len(s.needles))
	for phrase, n := range s.needles {
		found[phrase] = Presence(n.found.Load())
	}
	return found
}

// Searched reports whether Search reads a file of this name.
func Searched(name string) bool { return !IsProse(name) && !IsBinary(name) && !IsLock(name) }

// readInto makes three system calls, where os.ReadFile makes twice as many; on
// small files they are most of a search. A file that cannot be read holds nothing.
func readInto(buffer []byte, file string) []byte {
	fd, err := syscall.Open(file, syscall.O_RDONLY|syscall.O_CLOEXEC|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer syscall.Close(fd)
	n, err := syscall.Read(fd, buffer)
	if err != nil || !isText(buffer[:n]) {
		return nil
	}
	return buffer[:n]
}

// mark notes what content holds, and returns how many needles it is the first to hold in code.
func (s *searcher) mark(content []byte, record bool) (settled int64) {
	for n, from := range s.scan(content) {
		if record || IsComment(lineAt(content, from)) {
			n.found.CompareAndSwap(uint32(Absent), uint32(InComment))
		} else if n.found.Swap(uint32(InCode)) != uint32(InCode) {
			settled++
		}
	}
	return settled
}

// scan yields each place where a needle stands, until that is marked as found in code.
func (s *searcher) scan(content []byte) iter.Seq2[*needle, int] {
	return func(yield func(*needle, int) bool) {
		for i := 0; i < len(content); i++ {
			if !isWord(content[i]) {
				continue
			}
			start := i
			for i < len(content) && isWord(content[i]) {
				i++
			}
			if s.lengths[content[start]]&(1<<((i-start)&63)) == 0 {
				continue
			}
			for _, n := range s.byWord[string(content[start:i])] {
				if from := start - n.offset; n.found.Load() != uint32(InCode) && standsAt(content, from, n.text) && !yield(n, from) {
					return
				}
			}
		}
	}
}

// lineAt returns the line around an offset, cut short where it is very long.
func lineAt(content []byte, offset int) string {
	before, after := content[max(0, offset-200):offset], content[offset:min(len(content), offset+300)]
	after, _, _ = bytes.Cut(after, []byte("\n"))
	return bom.Decode(string(before[bytes.LastIndexByte(before, '\n')+1:]) + string(after))
}

func isText(content []byte) bool { return bytes.IndexByte(content[:min(len(content), 512)], 0) < 0 }

func standsAt(content []byte, from int, text []byte) bool {
	to := from + len(text)
	return from >= 0 && bytes.HasPrefix(content[from:], text) &&
		(from == 0 || !isWord(text[0]) || !isWord(content[from-1])) &&
		(to == len(content) || !isWord(text[len(text)-1]) || !isWord(content[to]))
}

// IndexWord returns where phrase first stands in text as whole words, or -1.
func IndexWord(text, phrase string) int {
	for from := 0; phrase != ""; from++ {
		i := strings.Index(text[from:], phrase)
		if i < 0 {
			break
		}
		from += i
		to := from + len(phrase)
		if (from == 0 || !isWord(phrase[0]) || !isWord(text[from-1])) && (to == len(text) || !isWord(text[to-1]) || !isWord(text[to])) {
			return from
		}
	}
	return -1
}

// IsComment reports whether a line that starts like this is a comment.
func IsComment(line string) bool {
	_, line = bom.Cut(line)
	line = strings.TrimLeft(line, " \t")
	for _, mark := range [...]string{"//", "# ", "* ", "/*", "-- "} {
		if strings.HasPrefix(line, mark) {
			return true
		}
	}
	return false
}

// wordBytes has a 1 for each letter, digit and underscore.
const wordBytes = "00000000000000000000000000000000" + "00000000000000001111111111000000" +
	"01111111111111111111111111100001" + "01111111111111111111111111100000"

func isWord(c byte) bool { return c < 128 && wordBytes[c] == '1' }

func longestWord(phrase string) (longest string) {
	for word := range strings.FieldsFuncSeq(phrase, func(r rune) bool { return r > 127 || !isWord(byte(r)) }) {
		if len(word) > len(longest) {
			longest = word
		}
	}
	return longest
}

// Resembling returns the names that some file holds in any case or as part of a longer name.
func (t *Tree) Resembling(ctx context.Context, names []string) map[string]bool {
	found, buffer := map[string]bool{}, make([]byte, MaxRead)
	names = slices.Clone(names)
	for _, file := range t.Files {
		if len(names) > 0 && ctx.Err() == nil && !t.links[file] && Searched(file) {
			content := bytes.ToLower(readInto(buffer, t.Root+"/"+file))
			names = slices.DeleteFunc(names, func(name string) bool {
				found[name] = bytes.Contains(content, bytes.ToLower([]byte(name)))
				return found[name]
			})
		}
	}
	return found
}
