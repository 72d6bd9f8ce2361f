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
	Start, Stop func()
}

// Progress returns a display for a run, which the end of the context interrupts.
func (t Terminal) Progress(ctx context.Context) Progress {
	if t.width == 0 {
		return Progress{t.plainLines(), func() {}, func() {}}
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
		Start: func() {
			live.started = time.Now()
			drawing.Go(draw)
		},
		Stop: func() {
			close(stopping)
			drawing.Wait()
		},
	}
}

// plainLines leaves out skips, and checks that stay undecided for a cause that has had its line.
func (t Terminal) plainLines() func(suite.Result) {
	doubts := map[string]bool{}
	return func(result suite.Result) {
		if result.Status == suite.Inconclusive {
			if doubts[result.Message] {
				return
			}
			doubts[result.Message] = true
		}
		if result.Status != "" && result.Status != suite.Skip {
			t.line("%-12s %-34s %s (%s)", result.Status, result.ID, result.Operation, span(result.DurationMS))
		}
	}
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
	l.running = slices.DeleteFunc(l.running, func(r suite.Result) bool { return r.ID == result.ID && r.Operation == result.Operation })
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
	return l.terminal.paint(frame, colours[l.tally.Worst()]) + " " + l.terminal.paint(string(text), color.Faint)
}
