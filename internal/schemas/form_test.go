package schemas_test

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/schemas"
)

const charge = `{properties: {
	amount: {type: integer}, zip: {type: string}, live: {type: boolean}, tags: {type: array, items: {type: integer}},
	meta: {anyOf: [{type: object, additionalProperties: {type: string}}, {enum: [""]}]},
	until: {anyOf: [{enum: [now]}, {type: integer}]}, "odd[]": {type: array},
	items: {type: array, items: {properties: {qty: {type: integer}}}}}}`

var _ = Describe("Reading a form", func() {
	read := func(form string) (string, error) {
		fields, err := url.ParseQuery(form)
		Expect(err).NotTo(HaveOccurred())
		value, err := schemas.FromForm(schemaOf(charge), fields)
		if err != nil {
			return "", err
		}
		return schemas.Text(value), nil
	}

	DescribeTable("gives each field its type", func(form, value string) { Expect(read(form)).To(Equal(value)) },
		Entry(nil, "amount=12345678901234567890&zip=12&live=true", `{"amount":12345678901234567890,"live":true,"zip":"12"}`),
		Entry(nil, "amount=ten&other[a]=1&other[b][]=2", `{"amount":"ten","other":{"a":"1","b":["2"]}}`),
		Entry(nil, "tags=1", `{"tags":[1]}`),
		Entry(nil, "tags=2&tags=1", `{"tags":[2,1]}`),
		Entry(nil, "tags[]=2&tags[]=1", `{"tags":[2,1]}`),
		Entry(nil, "tags[10]=2&tags[999999999]=3&tags[9]=1", `{"tags":[1,2,3]}`),
		Entry(nil, "items[0][qty]=1&items[1][qty]=2", `{"items":[{"qty":1},{"qty":2}]}`),
		Entry(nil, `items={"qty":1}`, `{"items":[{"qty":1}]}`),
		Entry(nil, "meta[0]=5&until=7", `{"meta":{"0":"5"},"until":7}`),
		Entry(nil, "meta=&until=now&odd[]=a", `{"meta":"","odd[]":["a"],"until":"now"}`),
	)

	DescribeTable("refuses", func(form,
		message string) {
		Expect(read(form)).Error().To(MatchError(ContainSubstring(message)))
	},
		Entry("a field that is two things", "a=1&a[b]=2", "both as a value and with members"),
		Entry("deep nesting", "a"+strings.Repeat("[a]", 40)+"=1", "nested more than 32 deep"),
	)
})

func FuzzFromForm(f *testing.F) {
	for _, seed := range []string{"amount=1&items[0][qty]=2", "meta[][]=a&meta[][]=b", "[=]&a]=[&tags[-1]=%ff"} {
		f.Add(seed)
	}
	schema := schemaOf(charge)
	f.Fuzz(func(t *testing.T, form string) {
		fields, _ := url.ParseQuery(form)
		if value, err := schemas.FromForm(schema, fields); err == nil && !json.Valid([]byte(schemas.Text(value))) {
			t.Errorf("%q is no JSON", schemas.Text(value))
		}
	})
}
