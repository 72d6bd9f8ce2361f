package target

import (
	"bytes"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/settings"
)

var stepName = regexp.MustCompile(`^[A-Za-z][\w-]*$`)

// putStandIns replaces each reference in the settings, so that they parse as they will be sent.
func (t *Target) putStandIns() error {
	given, names := &t.Given, []string{DefaultStep}
	if len(given.Setup)+len(given.Between) > maxSteps {
		return fmt.Errorf("there are more steps than the limit of %d", maxSteps)
	}
	for _, step := range given.Setup {
		if step.Name != "" && (!stepName.MatchString(step.Name) || step.Name == ResultStep) {
			return fmt.Errorf("%q cannot name a step: use letters and digits, and not %q", step.Name, ResultStep)
		}
		names = append(names, step.Name)
	}
	in := standIns(names)
	given.URL, given.OtherURL, given.Replica = in.text(given.URL), in.text(given.OtherURL), in.text(given.Replica)
	given.Counter, given.Counters = in.text(given.Counter), in.texts(given.Counters)
	given.Cleanup, given.Cleanups = in.text(given.Cleanup), in.texts(given.Cleanups)
	given.Header, given.Params, given.Fields = in.header(given.Header), in.params(given.Params), in.params(given.Fields)
	for _, body := range []*[]byte{
		&given.Body, &given.OtherBody, &given.FailingBody, &given.SlowBody, &given.OversizedBody,
	} {
		*body = in.body(*body)
	}
	given.Setup, given.Between = in.steps(given.Setup), append(in, ResultStep).steps(given.Between)
	for i, step := range given.Between {
		given.Between[i].URL = CleanupPlaceholder.ReplaceAllStringFunc(step.URL, func(placeholder string) string {
			return standIns{ResultStep}.text("{{" + ResultStep + "/" + strings.Trim(placeholder, "{/}") + "}}")
		})
	}
	return nil
}

// standIns replaces the references to the steps that it names. It changes nothing of the user's in place.
type standIns []string

func (names standIns) text(text string) string { return payload.StandInFor(names, text) }

func (names standIns) body(body []byte) []byte {
	if !bytes.Contains(body, []byte("{{")) {
		return body
	}
	return []byte(names.text(string(body)))
}

func (names standIns) texts(texts []string) (replaced []string) {
	for _, text := range texts {
		replaced = append(replaced, names.text(text))
	}
	return replaced
}

func (names standIns) header(header http.Header) http.Header {
	replaced := http.Header{}
	for name, values := range header {
		replaced[name] = names.texts(values)
	}
	return replaced
}

func (names standIns) params(params map[string]string) map[string]string {
	replaced := map[string]string{}
	for name, value := range params {
		replaced[name] = names.text(value)
	}
	return replaced
}

func (names standIns) steps(steps []settings.Step) (replaced []settings.Step) {
	for _, step := range steps {
		step.URL, step.Body = names.text(step.URL), names.body(step.Body)
		step.Header = names.header(step.Header)
		step.Params, step.Fields = names.params(step.Params), names.params(step.Fields)
		replaced = append(replaced, step)
	}
	return replaced
}
