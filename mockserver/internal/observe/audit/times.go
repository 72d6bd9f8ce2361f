package audit

import (
	"hash/maphash"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/idemspec/idemspec/mockserver/internal/observe/journal"
)

// timeInText is a time of day, which a form may have escaped, or a number that may be a Unix time.
var timeInText = regexp.MustCompile(`(\d\d(?::|%3A)\d\d(?::|%3A)\d\d|\d{10,19})(?:\.\d+)?`)

const maxTimes = 16

// A requestText is a request with its times taken out. A client that builds its request anew for each attempt puts
// the current time into each. It is read only when it is needed, since that is slow.
type requestText struct {
	entry *journal.Entry
	// rest is a hash of all but the times and the key. The times are in seconds.
	rest  uint64
	times []int64
}

func (t *requestText) read() {
	e := t.entry
	if t.entry = nil; e == nil || e.BodySize != len(e.Body) || e.BodySize > journal.Searched {
		return
	}
	text := e.Target + " " + string(e.Body)
	if len(e.Key) >= 8 { // a shorter one may be there by chance
		text = strings.ReplaceAll(text, e.Key, "")
	}
	var rest maphash.Hash
	rest.SetSeed(seed)
	// The pattern is slow, so it sees only the runs of characters that are long enough for a time.
	for text != "" {
		end := strings.IndexFunc(text, func(r rune) bool { return !isDigit(r) && !strings.ContainsRune(":%A.", r) })
		if end < 0 {
			end = len(text) - 1
		}
		run := text[:end+1]
		if text = text[end+1:]; len(run) >= len(time.TimeOnly) {
			run = t.takeTimes(run, e.Start)
		}
		rest.WriteString(run)
	}
	t.rest = rest.Sum64()
}

func (t *requestText) takeTimes(text string, sent time.Time) string {
	return timeInText.ReplaceAllStringFunc(text, func(match string) string {
		seconds, isTime := secondsOf(match, sent)
		if !isTime || len(t.times) == maxTimes {
			return match
		}
		t.times = append(t.times, seconds)
		return "\x00"
	})
}

func secondsOf(match string, sent time.Time) (seconds int64, isTime bool) {
	if clock, err := time.Parse(time.TimeOnly, strings.ReplaceAll(match, "%3A", ":")); err == nil {
		return clock.Unix(), true
	}
	whole, _, _ := strings.Cut(match, ".")
	number, _ := strconv.ParseInt(whole, 10, 64) // what is no number is no time either
	return unixTime(number, sent)
}

// differsOnlyInTimes reports whether a later request is the same but for times that have moved with the clock. Two
// bookings for different hours are two requests.
func (t *requestText) differsOnlyInTimes(later *requestText, gap time.Duration) bool {
	if t.read(); len(t.times) == 0 {
		return false
	}
	later.read()
	const rounding = 2 // seconds
	return t.rest == later.rest && slices.EqualFunc(t.times, later.times, func(first, second int64) bool {
		return first <= second && second-first <= int64(gap.Seconds())+rounding
	})
}
