package suite

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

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
		result.Again = fmt.Sprintf("%s --only %s --seed %d", cmp.Or(s.redactor.Text(s.config.Command), "idemspec check …"), result.ID, s.config.Seed)
	}
	for _, x := range evidence(result.Status, t) {
		result.Exchanges = append(result.Exchanges, s.show(x))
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
		RequestHeader: s.redactor.Header(x.outgoing.Header), RequestBody: s.excerptOf(x.outgoing.Body, int64(len(x.outgoing.Body)), shownBody),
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
	return strings.Join(strings.Fields(r.redactor.Excerpt(payload.Shown(text), shownLine)), " ")
}

func (r *run) excerpt(answer *wire.Response, length int) string {
	return r.excerptOf(answer.Body, answer.Size, length)
}

func (r *run) excerptOf(body []byte, size int64, length int) string {
	head := body[:min(len(body), length)]
	if invalid := len(head) - len(strings.ToValidUTF8(string(head), "")); invalid >= utf8.UTFMax || slices.Contains(head, 0) {
		return fmt.Sprintf("(%d bytes that are not text)", size)
	}
	const reach = 32 << 10 // past any secret that starts within the excerpt
	return r.redactor.Excerpt(string(body[:min(len(body), length+reach)]), length)
}
