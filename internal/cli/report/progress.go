package report

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fatih/color"

	"github.com/idemspec/idemspec/suite"
)

const (
	eraseLine = "\r\x1b[K"
	frameTime = 100 * time.Millisecond
)

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// A Progress shows a run as it goes: one live line on a terminal, and a plain line for each check elsewhere.
type Progress struct {
	// Note takes in a check that starts or ends.
	Note func(suite.Result)
	// Start and Stop draw and erase the live line. Write nothing else between them.
	Start func(*suite.Plan)
	Stop  func()
}

// Progress returns a display for a run, which the end of the context interrupts.
func (t Terminal) Progress(ctx context.Context) Progress {
	if t.width == 0 {
		plain := &plainLines{terminal: t, doubts: map[string]bool{}, begun: map[string]bool{}}
		return Progress{plain.note, plain.start, func() {}}
	}
	live, stopping := &liveLine{terminal: t, tally: tally{}}, make(chan struct{})
	var drawing sync.WaitGroup
	draw := func() {
		for frames := time.Tick(frameTime); ; {
			select {
			case <-frames:
				fmt.Fprint(t.out, eraseLine, live.text(ctx.Err() != nil))
			case <-stopping:
				fmt.Fprint(t.out, eraseLine)
				return
			}
		}
	}
	return Progress{
		Note: live.note,
		Start: func(*suite.Plan) {
			live.started = time.Now()
			drawing.Go(draw)
		},
		Stop: func() {
			close(stopping)
			drawing.Wait()
		},
	}
}

// plainLines is the progress in a log. Each line starts with the time since the run began: checks share their
// requests, so how long one took says nothing.
type plainLines struct {
	terminal   Terminal
	started    time.Time
	operations int
	// doubts holds the messages that have had their line, and begun the operations.
	doubts, begun map[string]bool
}

func (p *plainLines) start(plan *suite.Plan) { p.started, p.operations = time.Now(), len(plan.Targets) }

func (p *plainLines) note(result suite.Result) {
	elapsed, many := time.Since(p.started).Seconds(), p.operations > fewOperations
	if many && !p.begun[result.Operation] {
		p.begun[result.Operation] = true
		p.terminal.line("%6.1f s  operation %d of %d: %s", elapsed, len(p.begun), p.operations, result.Operation)
	}
	switch result.Status {
	case "", suite.Skip:
		return
	case suite.Pass:
		if many {
			return
		}
	case suite.Inconclusive:
		if p.doubts[result.Message] {
			return
		}
		p.doubts[result.Message] = true
	}
	p.terminal.line("%6.1f s  %-12s %-34s %s", elapsed, outcomeOf(result), result.ID, result.Operation)
}

type liveLine struct {
	terminal Terminal
	started  time.Time

	mu      sync.Mutex
	running []suite.Result
	tally   tally
}

func (l *liveLine) note(result suite.Result) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running = slices.DeleteFunc(l.running, func(r suite.Result) bool {
		return r.ID == result.ID && r.Operation == result.Operation
	})
	if result.Status == "" {
		l.running = append(l.running, result)
	} else if result.Status != suite.Skip {
		l.tally[outcomeOf(result)]++
	}
}

func (l *liveLine) text(interrupted bool) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	elapsed := time.Since(l.started)
	parts := []string{elapsed.Truncate(time.Second).String(), l.tally.String()}
	for _, result := range l.running {
		parts = append(parts, result.ID)
	}
	if len(l.tally)+len(l.running) == 0 {
		parts = append(parts, "finding out how executions can be told apart")
	}
	if interrupted {
		parts = []string{"stopping and cleaning up; Ctrl-C again to leave the rest"}
	}
	text := []rune(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · "))
	// A line that wraps cannot be erased.
	text = text[:min(len(text), max(l.terminal.width-3, 0))]
	frame := string(spinner[int(elapsed/frameTime)%len(spinner)])
	return l.terminal.paint(frame, looks[l.tally.Worst()].colour) + " " + l.terminal.paint(string(text), color.Faint)
}
