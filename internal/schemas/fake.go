package schemas

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brianvoe/gofakeit/v7"
	"github.com/getkin/kin-openapi/openapi3"
	"github.com/zeebo/xxh3"
)

// A fakeField is a member of a response whose value is to look like what its name and format say. The value depends
// only on the field, so it is the same in every run. Addresses and telephone numbers are those reserved for examples.
type fakeField struct {
	// owner is the name of the nearest object around it that is no mere envelope.
	name, owner, format string
	variant             int
	// isReference is set if the field may also hold an object, and so holds the id of one.
	isReference bool
}

var envelopes = []string{"", "data", "items", "item", "result", "results", "content", "attributes", "value", "records"}

func (m *inventor) fakeField(schema, shape *openapi3.Schema, name string, variant int) fakeField {
	field := fakeField{name: name, format: shape.Format, variant: variant}
	field.isReference = slices.ContainsFunc(Shapes(schema),
		func(s *openapi3.Schema) bool { return s.Properties["id"] != nil })
	for _, outer := range m.names {
		if outer != name && !slices.Contains(envelopes, outer) {
			field.owner = outer
		}
	}
	return field
}

// faker returns a source of values that depends on the field's owner, its variant and a topic.
func (f fakeField) faker(topic string) *gofakeit.Faker {
	return gofakeit.New(xxh3.HashStringSeed(f.owner+" "+topic, uint64(f.variant)) | 1) // zero would be random
}

// is reports whether the field's name ends in one of some phrases, each of which is written without separators.
func (f fakeField) is(phrases string) bool {
	words := Words(f.name)
	for i := range words {
		if slices.Contains(strings.Fields(phrases), strings.Join(words[i:], "")) {
			return true
		}
	}
	return false
}

type faker = *gofakeit.Faker

func always(text string) func(faker) string { return func(faker) string { return text } }

func inPattern(text string) func(faker) string {
	return func(f faker) string { return f.Numerify(strings.ToUpper(f.Lexify(text))) }
}

// fakeTexts go by the end of a field's name. The first that fits is taken.
var fakeTexts = []struct {
	names string
	make  func(faker) string
}{
	{"tokentype", always("Bearer")},
	{"mimetype contenttype mediatype", always("application/pdf")},
	{"status state", always("active")},
	{"type kind", always("standard")},
	{"role roles", always("member")},
	{"version", always("1.0.0")},
	{"filename file", func(f faker) string { return f.UrlSlug(2) + ".pdf" }},
	{"company companyname organization organisation businessname legalname employer brand vendor", faker.Company},
	{"bank bankname", faker.BankName},
	{"productname itemname", faker.ProductName},
	{"jobtitle occupation", faker.JobTitle},
	{"street streetaddress address line1 address1", faker.Street},
	{"line2 address2", faker.Unit},
	{"city town locality", faker.City},
	{"province region", faker.State},
	{"zip zipcode postcode postalcode", faker.Zip},
	{"timezone tz", always("America/New_York")},
	{"color colour", faker.HexColor},
	{"category categories", faker.ProductCategory},
	{"useragent", faker.UserAgent},
	{"slug", func(f faker) string { return f.UrlSlug(2) }},
	{"iban", always("GB82WEST12345698765432")},
	{"last4", inPattern("####")},
	{"sku code reference ref number no", inPattern("???-#####")},
	{"token secret key hash signature fingerprint etag checksum", func(f faker) string { return hexText(f, 32) }},
	{"price amount total subtotal cost balance fee tax", price},
	{"title subject headline label", faker.ProductName},
	{"description summary details", faker.Slogan},
	{"text body content comment note notes message memo reason bio", func(f faker) string { return f.Sentence() }},
}

func hexText(f faker, length int) string {
	return fmt.Sprintf("%016x%016x", f.Uint64()|1<<63, f.Uint64())[:length]
}

func price(f faker) string { return strconv.FormatFloat(f.Price(5, 200), 'f', 2, 64) }

// values lists candidates of a type. None may be valid.
func (f fakeField) values(kind string) []any {
	switch kind {
	case openapi3.TypeString:
		return f.texts()
	case openapi3.TypeInteger, openapi3.TypeNumber:
		return f.numbers()
	case openapi3.TypeBoolean:
		return []any{f.is("success successful ok active enabled valid verified available instock visible")}
	}
	return nil
}

func (f fakeField) texts() []any {
	source, meaning := f.faker(f.name), meaningOf(f.name)
	switch {
	case f.format == "uuid" || f.is("uuid guid"):
		return []any{source.UUID()}
	case f.format == "date":
		return []any{f.moment().Format(time.DateOnly)}
	case f.format == "date-time" || f.format == "" && (meaning == "date-time" || f.is("created updated modified")):
		return []any{f.moment().Format(time.RFC3339)}
	case meaning == "date" || f.is("birthday dateofbirth dob"):
		return []any{f.moment().Format(time.DateOnly)}
	case f.format == "email" || meaning == "email":
		return []any{f.handle() + "@example.com"}
	case f.is("image imageurl avatar avatarurl photo photourl photourls picture logo logourl thumbnail thumbnailurl"):
		return []any{"https://example.com/" + source.UrlSlug(2) + ".png"}
	case textsFor(f.format, 0) != nil || meaning != "" && meaning != "decimal":
		return nil // the values of requests will do
	case f.name == "object" && f.owner != "":
		return []any{f.owner}
	case NamesID(f.name) || f.isReference:
		return []any{hexText(source, 16)}
	case f.is("state") && EndsIn(f.owner, "address", "location", "billing", "shipping"):
		return []any{source.StateAbr()}
	}
	for _, row := range fakeTexts {
		if f.is(row.names) {
			return []any{row.make(source)}
		}
	}
	if name := f.properName(); name != "" {
		return []any{name}
	}
	return []any{strings.ToLower(source.NounCommon())}
}

// person is the same for all members of one object, so that a name and an e-mail address agree.
func (f fakeField) person() (first, last string) {
	source := f.faker("person")
	return source.FirstName(), source.LastName()
}

func (f fakeField) handle() string {
	first, last := f.person()
	return Folded(first) + "." + Folded(last)
}

const people = "user customer person people author owner member contact employee profile me patient student guest " +
	"client recipient sender cardholder holder payer buyer driver teacher assignee"

func (f fakeField) properName() string {
	first, last := f.person()
	owner := fakeField{name: strings.TrimSuffix(f.owner, "s")}
	switch {
	case f.is("firstname givenname forename"):
		return first
	case f.is("lastname familyname surname"):
		return last
	case f.is("username login handle nickname"):
		return f.handle()
	case f.is("fullname displayname " + people),
		f.is("name") && (owner.is(people) || Mentions(f.name, strings.Fields(people)...)):
		return first + " " + last
	case f.is("name") && owner.is("company companie organization merchant business shop store team account"):
		return f.faker(f.name).Company()
	case f.is("name"):
		return f.faker(f.name).ProductName()
	}
	return ""
}

// moment is in the past, unless the name says otherwise.
func (f fakeField) moment() time.Time {
	start := time.Date(2025, time.January, 6, 9, 30, 0, 0, time.UTC)
	switch {
	case Mentions(f.name, "birth", "birthday", "dob"):
		start = start.AddDate(-35, 0, 0)
	case Mentions(f.name, "expires", "expiry", "expiration", "due", "until", "end", "ends", "next", "deadline"):
		start = start.AddDate(10, 0, 0)
	}
	return start.AddDate(0, 0, f.variant%365)
}

// fakeRanges go by the end of a field's name, as fakeTexts do.
var fakeRanges = []struct {
	names     string
	low, high int
}{
	{"age", 18, 80},
	{"expyear expiryyear", 2035, 2039},
	{"year", 2015, 2025},
	{"month", 1, 12},
	{"day", 1, 28},
	{"rating stars priority", 1, 5},
	{"percent percentage score progress", 1, 100},
	{"latitude lat", -60, 70},
	{"longitude lng lon", -179, 179},
	{"width height", 200, 1200},
	{"expiresin ttl", 3600, 3600},
	{"ratelimit limit remaining", 1000, 1000},
	{"version revision", 1, 1},
	{"statuscode status code", 200, 200},
}

func (f fakeField) numbers() []any {
	source := f.faker(f.name)
	switch {
	case NamesID(f.name):
		return []any{json.Number(strconv.Itoa(f.variant + 1))}
	case f.is("created updated at timestamp date") || f.format == "unix-time":
		return []any{json.Number(strconv.FormatInt(f.moment().Unix(), 10))}
	case f.is("price amount total subtotal cost balance cents"):
		amount := price(source)
		return []any{json.Number(amount[:len(amount)-1] + "9"), json.Number(strings.Replace(amount, ".", "", 1))}
	}
	for _, row := range fakeRanges {
		if f.is(row.names) {
			return []any{json.Number(strconv.Itoa(source.IntRange(row.low, row.high)))}
		}
	}
	return nil
}
