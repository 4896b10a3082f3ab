package project

import (
	"regexp"
	"strings"
	"sync"
)

// rule is one line of an ignore file. Git's patterns differ from those of the glob
// libraries: they match bytes, have POSIX classes and no braces, and fold ASCII only.
type rule struct {
	// segments is the pattern, split at its slashes.
	segments                   []string
	negated, dirOnly, anchored bool
	// prefix and suffix are plain text that every match begins and ends with. They rule out most names at once.
	prefix, suffix string
}

func parseRule(line string) (rule, bool) {
	line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
	pattern := strings.TrimRight(line, " ")
	if backslashes := len(pattern) - len(strings.TrimRight(pattern, `\`)); backslashes%2 == 1 && pattern != line {
		pattern += " "
	}
	if pattern == "" || pattern[0] == '#' {
		return rule{}, false
	}
	var r rule
	pattern, r.negated = strings.CutPrefix(pattern, "!")
	pattern, r.dirOnly = strings.CutSuffix(pattern, "/")
	r.anchored = strings.Contains(pattern, "/")
	pattern = strings.TrimPrefix(pattern, "/")
	r.segments = strings.Split(pattern, "/")
	r.suffix = pattern[strings.LastIndexAny(pattern, `*?]\/`)+1:]
	r.prefix = pattern[:strings.IndexAny(pattern+"*", `*?[\`)]
	if r.anchored && isDoubleStar(r.segments[len(r.segments)-1]) { // The pattern a/** does not match a itself.
		r.segments = append(r.segments, "*")
	}
	return r, pattern != ""
}

// matches takes a path from the ignore file's folder if the rule is anchored, and otherwise a base name.
func (r *rule) matches(subject string) bool {
	switch {
	case !strings.HasSuffix(subject, r.suffix) || !strings.HasPrefix(subject, r.prefix):
		return false
	case !r.anchored:
		return matchName(r.segments[0], subject)
	}
	return matchPath(r.segments, strings.Split(subject, "/"))
}

func isDoubleStar(segment string) bool { return len(segment) > 1 && strings.Trim(segment, "*") == "" }

// matchPath goes back only to the last double star, so no pattern takes exponential time.
func matchPath(segments, names []string) bool {
	s, n, afterStar, retry := 0, 0, -1, 0
	for n < len(names) {
		switch {
		case s < len(segments) && isDoubleStar(segments[s]):
			s++
			afterStar, retry = s, n
		case s < len(segments) && matchName(segments[s], names[n]):
			s, n = s+1, n+1
		case afterStar >= 0:
			retry++
			s, n = afterStar, retry
		default:
			return false
		}
	}
	return s == len(segments)
}

// matchName does for the bytes of one name what matchPath does for names.
func matchName(pattern, name string) bool {
	p, n, afterStar, retry := 0, 0, -1, 0
	for n < len(name) {
		if p < len(pattern) && pattern[p] == '*' {
			p++
			afterStar, retry = p, n
		} else if length, ok := matchByte(pattern[p:], name[n]); ok {
			p, n = p+length, n+1
		} else if afterStar >= 0 {
			retry++
			p, n = afterStar, retry
		} else {
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}

// matchByte reports whether the first element of pattern matches c, and how long that element is.
func matchByte(pattern string, c byte) (length int, ok bool) {
	switch {
	case pattern == "":
		return 0, false
	case pattern[0] == '[':
		return matchSet(pattern, c)
	case pattern[0] == '\\':
		return 2, len(pattern) > 1 && pattern[1] == c
	}
	return 1, pattern[0] == '?' || pattern[0] == c
}

// matchSet reads a set such as [!a-z[:digit:]]. One that is never closed matches nothing.
func matchSet(pattern string, c byte) (length int, ok bool) {
	negated := strings.HasPrefix(pattern, "[!") || strings.HasPrefix(pattern, "[^")
	rest := pattern[1:]
	if negated {
		rest = rest[1:]
	}
	next := func() byte {
		if rest[0] == '\\' && len(rest) > 1 {
			rest = rest[1:]
		}
		member := rest[0]
		rest = rest[1:]
		return member
	}
	for first := true; rest != ""; first = false {
		if rest[0] == ']' && !first {
			return len(pattern) - len(rest) + 1, ok != negated
		}
		if inner, opens := strings.CutPrefix(rest, "[:"); opens && strings.Contains(inner, ":]") {
			var class string
			class, rest, _ = strings.Cut(inner, ":]")
			members := posixClasses()[class]
			ok = ok || members != nil && members.Match([]byte{c})
			continue
		}
		low := next()
		high := low
		if len(rest) > 1 && rest[0] == '-' && rest[1] != ']' {
			rest = rest[1:]
			high = next()
		}
		ok = ok || c == low || low <= c && c <= high
	}
	return 0, false
}

// posixClasses holds the classes that git knows, by name.
var posixClasses = sync.OnceValue(func() map[string]*regexp.Regexp {
	classes := map[string]*regexp.Regexp{}
	for name := range strings.FieldsSeq("alnum alpha blank cntrl digit graph lower print punct space upper xdigit") {
		classes[name] = regexp.MustCompile("[[:" + name + ":]]")
	}
	return classes
})

// lowerASCII folds letter case as git does with core.ignorecase.
func lowerASCII(text string) string {
	folded := []byte(text)
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] = c + 'a' - 'A'
		}
	}
	return string(folded)
}
