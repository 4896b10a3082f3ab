package mask

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Restore is for saving settings that a person edited in their masked form: it puts back the
// secrets of original. The text around a marker may change, but not the name before it nor the
// hosts on its line, and its entry may gain no host on another line. It refuses where it could only
// guess which secret belongs in a place, and it refuses a new marker, which stands as a rule for a
// secret that was copied from another file.
func Restore(edited, original string) (string, error) { return restore(edited, original, false) }

// RestoreProse is [Restore] for a document, which may speak of the marker.
// A new one is saved as text, provided that every secret of original is still in its place.
func RestoreProse(edited, original string) (string, error) { return restore(edited, original, true) }

func restore(edited, original string, isProse bool) (string, error) {
	if !strings.Contains(edited, Marker) {
		return edited, nil
	}
	masked, values := hide(original)
	saved, typed := slotsOf(masked), slotsOf(edited)
	for i, s := range saved {
		s.value = values[i]
	}
	pairUnchanged(saved, typed)
	if err := pairChanged(saved, typed, fixedLines(masked, edited)); err != nil {
		return "", err
	}
	if !isProse {
		pairCopies(saved, typed)
	}
	if err := checkNewMarkers(saved, typed, isProse); err != nil {
		return "", err
	}
	if err := checkEntries(typed, masked, edited, isProse); err != nil {
		return "", err
	}
	restored := fillMarkers(edited, typed)
	// An edit can take away what marked a value as secret, and the value would then show.
	want, got := strings.Split(Text(edited), "\n"), strings.Split(Text(restored), "\n")
	for _, s := range typed {
		if s.isChanged && s.value != Marker && got[s.line] != want[s.line] {
			return "", s.unmatched()
		}
	}
	return restored, nil
}

// hide returns [Text] of text, and what each of its markers stands for. One that text had already stands for itself.
func hide(text string) (masked string, values []string) {
	values = slices.Repeat([]string{Marker}, strings.Count(text, Marker))
	for masked = once(text); masked != text; text, masked = masked, once(masked) {
		earlier, done := values, 0
		values = nil
		for secret := range secrets(text) {
			passed := strings.Count(text[done:secret.start], Marker)
			values, earlier = append(values, earlier[:passed]...), earlier[passed:]
			parts := strings.Split(text[secret.start:secret.end], Marker)
			value := parts[0]
			for _, part := range parts[1:] {
				value, earlier = value+earlier[0]+part, earlier[1:]
			}
			values, done = append(values, value), secret.end
		}
		values = append(values, earlier[len(earlier)-strings.Count(text[done:], Marker):]...)
	}
	return masked, values
}

// slot is one marker in a text.
type slot struct {
	// line counts from 0.
	line int
	look look
	use  use
	// value is what the marker stands for.
	value string
	// isPaired says that the other text has a slot for the same value, and isChanged that its line differs there.
	isPaired, isChanged bool
	// savedLine is the line of that other slot, for one in the edited text.
	savedLine int
}

// look is a marker's line, without the indentation and the last comma, which change when neighbouring lines do.
type look struct{ before, after string }

// use is what an edit must keep of a secret's line: the word that it is given to, and the hosts that it may be sent to.
type use struct{ name, hosts string }

func core(line string) string { return strings.TrimSuffix(strings.TrimSpace(line), ",") }

func slotsOf(text string) (slots []*slot) {
	for number, line := range strings.Split(text, "\n") {
		if !strings.Contains(line, Marker) {
			continue
		}
		line = core(line)
		hosts := hostsIn(line)
		parts := strings.Split(line, Marker)
		at := 0
		for _, part := range parts[:len(parts)-1] {
			at += len(part)
			slots = append(slots, &slot{
				line: number, look: look{line[:at], line[at+len(Marker):]}, use: use{givenTo().FindString(part), hosts}, value: Marker,
			})
			at += len(Marker)
		}
	}
	return slots
}

// givenTo matches the last word before a marker, with the signs that join the two.
var givenTo = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\pL\d_-]*[^\pL\d]*$`) })

func (s *slot) unmatched() error {
	return fmt.Errorf("line %d holds a masked secret that cannot be matched to a saved one: "+
		"keep the name before it and the hosts on its line as they were, or type the real value in place of the marker", s.line+1)
}

func (s *slot) pairWith(saved *slot) {
	s.value = saved.value
	s.isPaired = true
	s.isChanged = s.look != saved.look
	saved.isPaired = true
	s.savedLine = saved.line
}

func unpairedBy[K comparable](slots []*slot, key func(*slot) K) map[K][]*slot {
	groups := map[K][]*slot{}
	for _, s := range slots {
		if !s.isPaired {
			groups[key(s)] = append(groups[key(s)], s)
		}
	}
	return groups
}

func lookOf(s *slot) look { return s.look }
func useOf(s *slot) use   { return s.use }

func haveOneValue(slots []*slot) bool {
	return !slices.ContainsFunc(slots, func(s *slot) bool { return s.value != slots[0].value })
}

// pairUnchanged pairs the markers whose line says by itself which secret they stand for, wherever it has moved.
func pairUnchanged(saved, typed []*slot) {
	candidates := unpairedBy(saved, lookOf)
	for look, group := range unpairedBy(typed, lookOf) {
		if old := candidates[look]; len(group) <= len(old) && haveOneValue(old) {
			for i, s := range group {
				s.pairWith(old[i])
			}
		}
	}
}

// pairChanged pairs the remaining markers of each use in their order.
func pairChanged(saved, typed []*slot, fixed []fixedLine) error {
	candidates := unpairedBy(saved, useOf)
	for use, group := range unpairedBy(typed, useOf) {
		old := candidates[use]
		if len(group) > len(old) || len(group) < len(old) && !haveOneValue(old) {
			continue
		}
		if !haveOneValue(old) && !keepTheirOrder(old, group, fixed) {
			return fmt.Errorf("lines have moved around the masked secret on line %d and others that look alike, "+
				"so those could be mixed up: move them in your own editor", group[0].line+1)
		}
		for i, s := range group {
			s.pairWith(old[i])
		}
	}
	return nil
}

// fixedLine is the old and the new number of a line that both texts have once.
type fixedLine struct{ was, is int }

func fixedLines(masked, edited string) (fixed []fixedLine) {
	numbers := func(text string) map[string][]int {
		numbers := map[string][]int{}
		for number, line := range strings.Split(text, "\n") {
			numbers[core(line)] = append(numbers[core(line)], number)
		}
		return numbers
	}
	was := numbers(masked)
	for line, is := range numbers(edited) {
		if len(is) == 1 && len(was[line]) == 1 {
			fixed = append(fixed, fixedLine{was[line][0], is[0]})
		}
	}
	return fixed
}

// keepTheirOrder reports whether no line has moved past one of these markers, and none has come to resemble another more than itself.
func keepTheirOrder(saved, typed []*slot, fixed []fixedLine) bool {
	above := func(slots []*slot, line int) int {
		count, _ := slices.BinarySearchFunc(slots, line, func(s *slot, line int) int { return s.line - line })
		return count
	}
	for i, s := range typed {
		own := s.look.shared(saved[i].look)
		if s.look != saved[i].look && slices.ContainsFunc(saved, func(other *slot) bool { return s.look.shared(other.look) > own }) {
			return false
		}
	}
	return !slices.ContainsFunc(fixed, func(line fixedLine) bool { return above(saved, line.was) != above(typed, line.is) })
}

// shared counts the bytes that two lines have in common, outward from their markers.
func (a look) shared(b look) int {
	left, right := 0, 0
	for left < min(len(a.before), len(b.before)) && a.before[len(a.before)-1-left] == b.before[len(b.before)-1-left] {
		left++
	}
	for right < min(len(a.after), len(b.after)) && a.after[right] == b.after[right] {
		right++
	}
	return left + right
}

// pairCopies gives each copy of an unchanged line that line's secret.
func pairCopies(saved, typed []*slot) {
	candidates := unpairedBy(saved, lookOf)
	for look, group := range unpairedBy(typed, lookOf) {
		if old := candidates[look]; old != nil && len(group) > len(old) && haveOneValue(old) {
			for i, s := range group {
				s.pairWith(old[i%len(old)])
			}
		}
	}
}

// checkNewMarkers refuses a marker that would be saved as text while it may stand for a secret.
func checkNewMarkers(saved, typed []*slot, isProse bool) error {
	literals, isSecretLeft := 0, false
	for _, s := range saved {
		if !s.isPaired && s.value == Marker {
			literals++
		} else if !s.isPaired {
			isSecretLeft = true
		}
	}
	for _, s := range typed {
		if s.isPaired {
			continue
		}
		literals--
		if isSecretLeft || literals < 0 && !isProse {
			return s.unmatched()
		}
	}
	return nil
}

// checkEntries refuses a secret whose entry has gained a host, as when the url beside a header has changed.
func checkEntries(typed []*slot, masked, edited string, isProse bool) error {
	entryAround := settingsAround
	if isProse {
		entryAround = paragraphAround
	}
	savedLines, typedLines := strings.Split(masked, "\n"), strings.Split(edited, "\n")
	checked := map[[2]string]bool{}
	for _, s := range typed {
		if isProse && s.value == Marker {
			continue
		}
		before, after := masked, entryAround(typedLines, s.line)
		if s.isPaired {
			before = entryAround(savedLines, s.savedLine)
		}
		if checked[[2]string{before, after}] {
			continue
		}
		checked[[2]string{before, after}] = true
		if host := NewHost(before, after); host != "" {
			return fmt.Errorf("the masked secret on line %d could then be sent to %s: "+
				"type the real value in place of the marker, or make this change in your own editor", s.line+1, host)
		}
	}
	return nil
}

func fillMarkers(text string, slots []*slot) string {
	var out strings.Builder
	for i, part := range strings.Split(text, Marker) {
		out.WriteString(part)
		if i < len(slots) {
			out.WriteString(slots[i].value)
		}
	}
	return out.String()
}
