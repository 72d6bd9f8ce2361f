package target

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"golang.org/x/net/http/httpguts"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/openapi"
	"github.com/idemspec/idemspec/internal/strictyaml"
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/payload"
)

const (
	// MaxSamples bounds how many of a document's examples are used; each costs an execution.
	MaxSamples = 8
	// maxSampleSize bounds a sample, which is held in memory once for each request in flight.
	maxSampleSize = 64 << 20
)

func (t *Target) readSamples() error {
	drafts, err := t.drafts()
	if err != nil {
		return err
	}
	if t.Samples, err = t.samplesOf(drafts); err != nil {
		return err
	}
	t.Sample, t.Policy.GraphQL = t.Samples[0], t.Samples[0].IsGraphQL()
	if key := t.Contract.Key; key.In == spec.InBody && !t.Sample.Has(payload.Body) {
		return fmt.Errorf("the key travels in the body member %q: give a JSON object or a form with -d", key.Name)
	}

	specials := []struct {
		flag    string
		body    []byte
		request **payload.Request
	}{
		{"--other-data", t.Given.OtherBody, &t.OtherData},
		{"--failing-data", t.Given.FailingBody, &t.Failing},
		{"--slow-data", t.Given.SlowBody, &t.Slow},
		{"--oversized-data", t.Given.OversizedBody, &t.Oversized},
	}
	for _, special := range specials {
		if draft := drafts[0]; special.body != nil {
			draft.Body = special.body
			if *special.request, err = t.parse(draft); err != nil {
				return fmt.Errorf("%s: %w", special.flag, err)
			}
		}
	}
	if t.OtherData != nil && bytes.Equal(t.OtherData.Body(), t.Sample.Body()) {
		return errors.New("--other-data is the sample itself: give a second valid request")
	}
	return t.readFieldNames(drafts[0])
}

// samplesOf parses the drafts, and puts the given Fields into each that has them.
func (t *Target) samplesOf(drafts []spec.Sample) (samples []*payload.Request, err error) {
	var names []string
	for _, draft := range drafts {
		sample, err := t.parse(draft)
		if err != nil {
			return nil, err
		}
		if len(t.Given.Fields) > 0 {
			names, sample = append(names, sample.BodyNames()...), sample.WithValues(t.Given.Fields)
		}
		samples = append(samples, sample)
	}
	for name := range t.Given.Fields {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("the sample's body has no field %q; %s", name, strictyaml.Suggest(name, names))
		}
	}
	return samples, nil
}

// drafts returns the samples as the user or the document wrote them.
func (t *Target) drafts() ([]spec.Sample, error) {
	given := t.Given
	if given.Operation == nil {
		return []spec.Sample{{Body: given.Body}}, nil
	}
	drafts, err := given.Operation.Samples()
	if err != nil && given.Body == nil {
		return nil, err
	}
	if given.Body != nil {
		drafts = append(drafts, spec.Sample{})[:1]
		drafts[0].Body = given.Body
		if strings.HasPrefix(drafts[0].ContentType, "multipart/") {
			drafts[0].ContentType = "" // its boundary is that of the body which was replaced
		}
	}
	drafts = drafts[:min(len(drafts), MaxSamples)]
	for i := range drafts {
		if drafts[i], err = t.withParams(drafts[i]); err != nil {
			return nil, err
		}
	}
	return drafts, nil
}

func (t *Target) withParams(draft spec.Sample) (spec.Sample, error) {
	operation := t.Given.Operation
	path, query, header := map[string]string{}, url.Values{}, http.Header{}
	maps.Copy(path, draft.Path)
	maps.Copy(query, draft.Query)
	maps.Copy(header, draft.Header)
	var names []string
	for _, parameter := range operation.Parameters {
		name := parameter.Value.Name
		names = append(names, name)
		switch value, given := t.Given.Params[name]; {
		case !given:
		case parameter.Value.In == openapi3.ParameterInPath:
			path[name] = value
		case parameter.Value.In == openapi3.ParameterInQuery:
			query.Set(name, value)
		default:
			header.Set(name, value)
		}
	}
	for _, parameter := range operation.Parameters {
		if name := parameter.Value.Name; parameter.Value.In == openapi3.ParameterInPath && path[name] == "" {
			return draft, fmt.Errorf("%s needs a value in its path: give it with --param %s=VALUE", operation.ID, name)
		}
	}
	for name := range t.Given.Params {
		if !slices.Contains(names, name) {
			return draft, fmt.Errorf("%s has no parameter %q; %s", operation.ID, name, strictyaml.Suggest(name, names))
		}
	}
	draft.Path, draft.Query, draft.Header = path, query, header
	return draft, nil
}

func (t *Target) parse(draft spec.Sample) (*payload.Request, error) {
	if len(draft.Body) > maxSampleSize {
		return nil, fmt.Errorf("the body is larger than the limit of %d MiB", maxSampleSize>>20)
	}
	header, err := t.headerOf(draft)
	if err != nil {
		return nil, err
	}
	method, address := t.Given.Method, t.base()
	if operation := t.Given.Operation; operation != nil {
		method, address = cmp.Or(method, operation.Method), t.addressOf(operation.Path, draft)
	}
	if method = strings.ToUpper(cmp.Or(method, http.MethodPost)); !httpguts.ValidHeaderFieldName(method) {
		return nil, fmt.Errorf("%q is no HTTP method", method)
	}
	return payload.Parse(method, placeholderBraces.Replace(address.String()), header, draft.Body, t.Given.Operation)
}

var placeholderBraces = strings.NewReplacer("%7B%7B", "{{", "%7D%7D", "}}")

// addressOf puts a path of the document beneath the base URL.
func (t *Target) addressOf(path string, draft spec.Sample) *url.URL {
	path = openapi.FillPath(path, t.Given.Operation.Parameters, draft.Path)
	path, _, _ = strings.Cut(path, "#")
	address := t.base()
	if basePaths := t.Given.Operation.BasePaths; strings.Trim(address.Path, "/") == "" {
		address.Path = "/"
		if len(basePaths) > 0 {
			address.Path = basePaths[0]
		}
	}
	address = address.JoinPath(path)
	query := address.Query()
	for name, values := range draft.Query {
		if !query.Has(name) {
			query[name] = values
		}
	}
	address.RawQuery = media.EncodeQuery(query)
	return address
}

func (t *Target) headerOf(draft spec.Sample) (http.Header, error) {
	header := http.Header{"User-Agent": {"idemspec"}, "Accept": {"*/*"}}
	maps.Copy(header, draft.Header)
	if draft.ContentType != "" {
		header.Set("Content-Type", draft.ContentType)
	}
	given, err := canonical(t.Given.Header)
	if err != nil {
		return nil, err
	}
	maps.Copy(header, given)
	if address, _ := url.Parse(t.Given.URL); address.User != nil && header.Get("Authorization") == "" {
		password, _ := address.User.Password()
		(&http.Request{Header: header}).SetBasicAuth(address.User.Username(), password)
	}
	if t.Given.Token != nil && !strings.Contains(fmt.Sprint(header), TokenPlaceholder) {
		header.Set("Authorization", "Bearer "+TokenPlaceholder)
	}
	// A line that was copied from a browser or a log has these; the suite sets them for each request.
	for _, name := range []string{"Content-Length", "Accept-Encoding", "Connection", "Expect", t.Contract.Key.Name} {
		header.Del(name)
	}
	return header, nil
}

func canonical(given http.Header) (http.Header, error) {
	header := http.Header{}
	for name, values := range given {
		for _, value := range values {
			value = strings.TrimSpace(value)
			if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
				return nil, fmt.Errorf("the header %.40q cannot be sent: its name must be one word, its value one line", name)
			}
			header.Add(name, value)
		}
	}
	return header, nil
}

// readFieldNames refuses a --keep or --vary that names nothing: a misspelt --keep would protect nothing.
func (t *Target) readFieldNames(draft spec.Sample) error {
	var fields []payload.Field
	for _, sample := range t.Samples {
		fields = slices.Concat(fields, sample.Fields(), sample.AbsentFields())
	}
	var names []string
	for _, field := range fields {
		if field.Part != payload.Path {
			names = append(names, field.Name)
		}
	}
	for _, name := range slices.Concat(t.Given.Keep, t.Given.Vary) {
		_, inPath := draft.Path[name]
		if !inPath && !slices.ContainsFunc(fields, func(field payload.Field) bool { return field.Among([]string{name}) }) {
			return fmt.Errorf("--keep or --vary names %q, which the sample lacks; %s", name, strictyaml.Suggest(name, names))
		}
	}
	for name, segment := range draft.Path {
		if slices.Contains(t.Policy.Vary, name) {
			t.Policy.Vary = append(t.Policy.Vary, segment)
		}
	}
	return nil
}

// StrayKey returns the flag for a place in which the sample seems to have a key of its own, or "". If the target
// reads its key there, every request is a retry of the first.
func (t *Target) StrayKey() string {
	for _, name := range slices.Sorted(maps.Keys(t.Sample.Header)) {
		if value := t.Sample.Header.Get(name); spec.NamesKey(name) && payload.Shown(value) == value {
			return "--key-header " + name
		}
	}
	flags := map[payload.Part]string{payload.Body: "--key-member ", payload.Query: "--key-query "}
	for _, field := range t.Policy.Compared(t.Sample) {
		if flag := flags[field.Part]; flag != "" && !field.Absent && spec.NamesKey(field.Name) {
			return flag + field.Name
		}
	}
	return ""
}

// SampleAt returns the main sample as a request to another path of the document.
func (t *Target) SampleAt(method, path string) *payload.Request {
	request := t.Sample.At(method, t.addressOf(path, spec.Sample{}))
	if method == http.MethodGet {
		return request.InQuery()
	}
	return request
}
