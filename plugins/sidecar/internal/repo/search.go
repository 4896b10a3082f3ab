package repo

import (
	"bytes"
	"context"
	"iter"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"plugdeck/internal/bom"
)

// Hit is a file that holds a phrase as whole words.
type Hit struct {
	File string
	// Content names the version of the file, for a hit in history.
	Content string
	// Lines are the first few that hold the phrase and are not comments. There are none if only comments hold it.
	Lines []string
}

// maxHitLines is how many lines a hit of a search keeps.
const maxHitLines = 12

// MayHaveMore reports whether the file may hold the phrase on more lines than the hit has.
func (h Hit) MayHaveMore() bool { return len(h.Lines) == maxHitLines }

// needle is a phrase, found by way of its longest identifier.
type needle struct {
	phrase string
	text   []byte
	offset int // of that identifier in text
}

// searcher finds many phrases in one pass over a text.
type searcher struct {
	byWord map[string][]*needle
	// lengths has, for each first byte, a bit for each length of word that is wanted.
	lengths [256]uint64
}

func newSearcher(phrases []string) *searcher {
	s := &searcher{byWord: map[string][]*needle{}}
	for _, phrase := range slices.Compact(slices.Sorted(slices.Values(phrases))) {
		if word := longestWord(phrase); word != "" {
			s.byWord[word] = append(s.byWord[word], &needle{phrase, []byte(phrase), strings.Index(phrase, word)})
			s.lengths[word[0]] |= 1 << (len(word) & 63)
		}
	}
	return s
}

// Search returns the files that hold each phrase, in order. It reads each file once, and
// passes over documents, lock files and records, where a name outlives the code.
func (t *Tree) Search(ctx context.Context, phrases []string) map[string][]Hit {
	s, found := newSearcher(phrases), make([]map[string][]string, len(t.Files))
	if len(phrases) == 0 {
		return nil
	}
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), 8) {
		workers.Go(func() {
			buffer := make([]byte, MaxRead)
			for i := int(next.Add(1)) - 1; i < len(t.Files) && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				if name := t.Files[i]; !t.links[name] && Searched(name) {
					found[i] = s.lines(readInto(buffer, t.Root+"/"+name), maxHitLines)
				}
			}
		})
	}
	workers.Wait()
	hits := map[string][]Hit{}
	for i, inFile := range found {
		for phrase, lines := range inFile {
			hits[phrase] = append(hits[phrase], Hit{File: t.Files[i], Lines: lines})
		}
	}
	return hits
}

// maxOldFile is the size from which a file in history is taken for data, and not searched.
const maxOldFile = 512 << 10

// Search is [Tree.Search] for the files of some commits. It is for finding what has gone, so it
// reads only content that the working tree no longer has, and reads what commits share once.
func (h *History) Search(ctx context.Context, commits []*Commit, phrases []string) map[string][]Hit {
	if len(phrases) == 0 || h.Head == nil {
		return nil
	}
	dirty := h.tree.Git.dirty(ctx)
	var ids []string
	filesOf := map[string][]string{}
	for _, file := range h.files {
		changes := h.changes[file]
		isUnchanged := len(changes) == 1 && !dirty[file]
		if isUnchanged || !Searched(file) || Within(file, Vendored) {
			continue
		}
		for _, commit := range commits {
			id := h.Content(commit, file)
			isCurrent := id == changes[0].After && !dirty[file]
			if id != "" && !isCurrent && !slices.Contains(filesOf[id], file) {
				if filesOf[id] = append(filesOf[id], file); len(filesOf[id]) == 1 {
					ids = append(ids, id)
				}
			}
		}
	}
	s, hits := newSearcher(phrases), map[string][]Hit{}
	h.tree.Git.Blobs(ctx, h.tree.Git.smallerThan(ctx, maxOldFile, ids), func(id string, content []byte) {
		for phrase, lines := range s.lines(content, maxHitLines) {
			for _, file := range filesOf[id] {
				hits[phrase] = append(hits[phrase], Hit{file, id, lines})
			}
		}
	})
	return hits
}

// Searched reports whether Search reads a file of this name.
func Searched(name string) bool {
	return !IsProse(name) && !IsBinary(name) && !IsLock(name) && !IsRecord(name)
}

// readInto makes three system calls, where os.ReadFile makes twice as many; on
// small files they are most of a search. A file that cannot be read holds nothing.
func readInto(buffer []byte, file string) []byte {
	fd, err := syscall.Open(file, syscall.O_RDONLY|syscall.O_CLOEXEC|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer syscall.Close(fd)
	n, err := syscall.Read(fd, buffer)
	if err != nil {
		return nil
	}
	return buffer[:n]
}

// lines returns, for each phrase that content holds, the lines of its hit.
func (s *searcher) lines(content []byte, most int) (found map[string][]string) {
	if !isText(content) {
		return nil
	}
	for n, from := range s.scan(content) {
		if found == nil {
			found = map[string][]string{}
		}
		lines := found[n.phrase]
		if len(lines) < most {
			if line := lineAt(content, from); !IsComment(line) {
				lines = append(lines, line)
			}
			found[n.phrase] = lines
		}
	}
	return found
}

// scan yields each place where a needle stands.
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
				if from := start - n.offset; standsAt(content, from, n.text) && !yield(n, from) {
					return
				}
			}
		}
	}
}

// lineAt returns the line around an offset, cut short where it is very long.
func lineAt(content []byte, offset int) string {
	before := content[max(0, offset-200):offset]
	after := content[offset:min(len(content), offset+300)]
	after, _, _ = bytes.Cut(after, []byte("\n"))
	_, before = bom.Cut(before[bytes.LastIndexByte(before, '\n')+1:])
	return strings.TrimSpace(string(before) + string(after))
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
		startsWord := from == 0 || !isWord(phrase[0]) || !isWord(text[from-1])
		endsWord := to == len(text) || !isWord(text[to-1]) || !isWord(text[to])
		if startsWord && endsWord {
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

// HitIn is [Tree.Search] for one phrase in one file's content, with every line. It has none if the content lacks the phrase.
func HitIn(file, content, phrase string) Hit {
	if !strings.Contains(content, phrase) {
		return Hit{File: file}
	}
	return Hit{File: file, Lines: newSearcher([]string{phrase}).lines([]byte(content), math.MaxInt)[phrase]}
}

// HoldsInCode reports whether a line of content that is no comment holds phrase as whole words.
func HoldsInCode(content, phrase string) bool { return len(HitIn("", content, phrase).Lines) > 0 }
