package suite

import (
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-openapi/jsonpointer"
	"github.com/tidwall/gjson"
)

const (
	// leastHold is how long a counter must rest before its value is believed.
	leastHold = 120 * time.Millisecond
	// longestLag is how long a counter may take to show an execution, within MaxWait.
	longestLag = 10 * time.Second
)

// A gauge is what the baseline has learnt of the counter.
type gauge struct {
	// step and slowStep are how far one execution of each sample moves it. A balance has negative ones.
	step, slowStep float64
	lag            time.Duration
	// noisy is set once the counter has moved while the suite did nothing.
	noisy bool
	// doubt says why the counter cannot be used, if it cannot.
	doubt string
}

func (g *gauge) hold() time.Duration { return leastHold + 2*g.lag }

// steps converts a movement to executions of the main sample, and drops floating-point dust.
func (g *gauge) steps(movement float64) float64 { return math.Round(movement/g.step*1e6) / 1e6 }

// counts reports whether there is a counter that can be trusted.
func (s *session) counts() bool { return s.counter != nil && s.gauge.doubt == "" }

func (t *trial) readCounter() float64 {
	var x *exchange
	for range errorTries {
		if x = t.visit(http.MethodGet, t.counter, nil, nil); x.answered() && x.Status < 500 {
			break
		}
	}
	if !x.succeeded() {
		t.undecided("the counter cannot be read: %s", t.describe(x))
	}
	value := gjson.ParseBytes(x.Body)
	for _, name := range strings.Split(t.counter.Fragment, "/")[1:] {
		value = value.Get(gjson.Escape(jsonpointer.Unescape(name)))
	}
	if value.IsArray() {
		return value.Get("#").Num
	}
	number, err := strconv.ParseFloat(value.String(), 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		t.undecided("the counter has no number or array at #%s: %s", t.counter.Fragment, t.describe(x))
	}
	return number
}

// awaitCounter reads the counter until a condition holds or the time is up. It also returns for how long
// the condition was seen not to hold.
func (t *trial) awaitCounter(limit time.Duration, holds func(float64) bool) (value float64, lag time.Duration) {
	began := time.Now()
	for pause := firstPause / 2; ; pause = min(pause*3/2, longPause/4) {
		if value = t.readCounter(); holds(value) || time.Since(began) > limit {
			return value, lag
		}
		lag = time.Since(began) + pause
		t.sleep(pause)
	}
}

// weigh runs something that executes once, and returns how far that moved the counter.
func (t *trial) weigh(execute func()) float64 {
	if t.counter == nil {
		execute()
		return 0
	}
	before := t.readCounter()
	execute()
	after, lag := t.awaitCounter(min(t.config.MaxWait, longestLag), func(value float64) bool { return value != before })
	if after != before && lag > 0 {
		t.gauge.lag = max(t.gauge.lag, lag)
		t.sleep(t.gauge.lag) // what lags may come in parts
		after = t.readCounter()
	}
	return after - before
}

// calibrate settles on a step. Other traffic only adds to a movement, so the least is the truest.
func (g *gauge) calibrate(movements []float64) {
	for _, movement := range movements {
		if movement != 0 && (g.step == 0 || math.Abs(movement) < math.Abs(g.step)) {
			g.step = movement
		}
	}
	if g.step == 0 {
		g.doubt = "executions do not move the counter; name one that they do"
	}
}

// number spells a value without floating-point dust, and without the sign of a negative zero.
func number(value float64) string {
	return strconv.FormatFloat(math.Round(value*1e6)/1e6+0, 'f', -1, 64)
}
