package repo

import (
	"bytes"
	"context"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
)

// Presence is how firmly the project's files hold a word.
type Presence uint32

// The degrees of presence.
const (
	Absent    Presence = iota
	InComment          // only on comment lines
	InCode
)

// needle is a phrase, found by way of its longest identifier.
type needle struct {
	text   []byte
	offset int // of that identifier in text
	found  atomic.Uint32
}

type searcher struct {
	byWord map[string][]*needle
	// lengths has, for each first byte, a bit for each length of word that is wanted.
	lengths [256]uint64
	missing atomic.Int64
}

// Search looks for each phrase, as whole words, in every file that is neither
// a document nor a lock file. It reads each file once, and stops when all are found.
func (t *Tree) Search(ctx context.Context, phrases []string) map[string]Presence {
	s := &searcher{byWord: map[string][]*needle{}}
	needles := map[string]*needle{}
	for _, phrase := range phrases {
		if word := longestWord(phrase); word != "" && needles[phrase] == nil {
			needles[phrase] = &needle{text: []byte(phrase), offset: strings.Index(phrase, word)}
			s.byWord[word] = append(s.byWord[word], needles[phrase])
			s.lengths[word[0]] |= 1 << (len(word) & 63)
			s.missing.Add(1)
		}
	}
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), 8) {
		workers.Go(func() {
			buffer := make([]byte, MaxRead)
			for s.missing.Load() > 0 && ctx.Err() == nil {
				i := int(next.Add(1)) - 1
				if i >= len(t.Files) {
					return
				}
				if name := t.Files[i]; !t.links[name] && Searched(name) {
					s.scan(readInto(buffer, t.Root+"/"+name))
				}
			}
		})
	}
	workers.Wait()
	found := make(map[string]Presence, len(needles))
	for phrase, n := range needles {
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
	if err != nil || bytes.IndexByte(buffer[:min(n, 512)], 0) >= 0 {
		return nil
	}
	return buffer[:n]
}

func (s *searcher) scan(content []byte) {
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
			if from := start - n.offset; n.found.Load() != uint32(InCode) && standsAt(content, from, n.text) {
				before := content[max(0, from-200):from]
				if IsComment(string(before[bytes.LastIndexByte(before, '\n')+1:])) {
					n.found.CompareAndSwap(uint32(Absent), uint32(InComment))
				} else if n.found.Swap(uint32(InCode)) != uint32(InCode) {
					s.missing.Add(-1)
				}
			}
		}
	}
}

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
	line = strings.TrimLeft(line, " \t\ufeff")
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
