package suite

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/wire"
)

// How much of the evidence goes into a report.
const (
	shownBody      = 1000
	shownLine      = 600
	shownExchanges = 24
)

// resultOf returns a check's result before it has run.
func (s *session) resultOf(c *check) Result {
	requirement := c.requirement()
	return Result{ID: c.id, Area: requirement.Area(), Operation: s.name, Level: s.level(c), Requirement: requirement.Text}
}

// explain puts a trial's findings and evidence into its result. All text from the target passes here.
func (s *session) explain(result *Result, t *trial) {
	result.Message = s.line(strings.Join(t.notes, "; "))
	if result.Status == Fail || result.Status == Warn {
		for _, b := range t.breaches {
			finding := Finding{Subject: s.line(b.Subject), Expected: s.line(b.Expected), Got: s.line(b.Got)}
			if !slices.Contains(result.Findings, finding) {
				result.Findings = append(result.Findings, finding)
			}
		}
		result.Usually = requirementOf(result.ID).Usually
		command := s.redactor.Own(cmp.Or(s.given.Command, s.config.Command, "idemspec check …"))
		result.Again = fmt.Sprintf("%s --only %s --seed %d", command, result.ID, s.config.Seed)
	}
	for _, x := range evidence(result.Status, t) {
		shown := s.show(x)
		if result.Status == Pass && !s.config.KeepBodies {
			shown.RequestBody, shown.ResponseBody = "", ""
		}
		result.Exchanges = append(result.Exchanges, shown)
	}
}

// evidence picks the exchanges that bear on a status.
func evidence(status Status, t *trial) []*exchange {
	all := slices.Clone(t.exchanges)
	slices.SortFunc(all, func(a, b *exchange) int { return a.number - b.number })
	all = slices.Compact(all)
	bears := func(x *exchange) bool {
		return slices.ContainsFunc(t.breaches, func(b breach) bool { return b.on == nil || b.on.account == x.account || b.with == x })
	}
	switch status {
	case Skip:
		return nil
	case Inconclusive:
		const lastFew = 4
		return all[max(len(all)-lastFew, 0):]
	case Pass:
		i := slices.IndexFunc(all, func(x *exchange) bool { return x.race != 0 })
		if i < 0 || !t.showsRace {
			return nil
		}
		race := all[i].race
		bears = func(x *exchange) bool { return x.race == race }
	}
	all = slices.DeleteFunc(all, func(x *exchange) bool { return !bears(x) })
	if over := len(all) - shownExchanges; over > 0 {
		// The first answer and the latest ones matter most.
		all = slices.Delete(all, 1, 1+over)
	}
	return all
}

func (s *session) show(x *exchange) Exchange {
	shown := Exchange{
		Number: x.number, Race: x.race, Key: s.redactor.Excerpt(x.key, shownLine/4),
		SentMS: milliseconds(x.Sent.Sub(s.started)), DoneMS: milliseconds(x.Done.Sub(s.started)),
		Method: x.outgoing.Method, URL: s.line(x.outgoing.URL.String()),
		RequestHeader: s.redactor.Header(x.outgoing.Header), RequestBody: s.redactor.Body(x.outgoing.Body, int64(len(x.outgoing.Body)), shownBody),
		Status: x.Status, ResponseHeader: s.redactor.Header(x.Header), ResponseBody: s.excerpt(x.Response, shownBody),
		Cut: x.cut.String(),
	}
	if x.Status < 400 {
		shown.Identity = s.line(x.marks.String())
	}
	if x.Err != nil {
		shown.Error = s.line(x.Err.Error())
	}
	return shown
}

// line makes a text safe to show on one line.
func (r *run) line(text string) string {
	return r.redactor.Line(payload.Shown(text), shownLine)
}

func (r *run) excerpt(answer *wire.Response, length int) string {
	return r.redactor.Body(answer.Body, answer.Size, length)
}
