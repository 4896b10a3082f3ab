package mission

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"plugdeck/sdk"
)

// synthesis is shown like a provider. None can have this name.
const synthesis = "the synthesis"

// progress tells the caller how each provider is doing.
type progress struct {
	call  *sdk.Call
	names []string
	total int

	mu         sync.Mutex
	characters map[string]int
	states     map[string]string
	done       int
	last       time.Time
}

func newProgress(call *sdk.Call, plan Plan) *progress {
	p := &progress{call: call, names: plan.Record.Providers, total: len(plan.Record.Providers) * plan.Rounds, characters: map[string]int{},
		states: map[string]string{}}
	if plan.Synthesize {
		p.names, p.total = slices.Concat(p.names, []string{synthesis}), p.total+1
	}
	p.report()
	return p
}

func (p *progress) received(name, text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	isFirst := p.characters[name] == 0
	p.characters[name] += utf8.RuneCountInString(text)
	p.states[name] = fmt.Sprint(p.characters[name], " characters")
	if isFirst || time.Since(p.last) > 250*time.Millisecond {
		p.report()
	}
}

func (p *progress) ended(name string, failure error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done, p.states[name] = min(p.done+1, p.total), "done"
	if failure != nil {
		p.states[name] = "failed"
	}
	p.report()
}

func (p *progress) report() {
	var parts []string
	for _, name := range p.names {
		parts = append(parts, name+": "+cmp.Or(p.states[name], "waiting"))
	}
	p.last = time.Now()
	p.call.Progress(float64(p.done), float64(p.total), strings.Join(parts, ", "))
}
