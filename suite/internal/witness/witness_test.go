package witness_test

import (
	"crypto/sha256"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/suite/internal/wire"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

// answer makes a response of header lines and, last, a body.
func answer(text string) *wire.Response {
	lines := strings.Split(text, "\n")
	body := []byte(lines[len(lines)-1])
	response := &wire.Response{Status: http.StatusOK, Header: http.Header{}, Body: body, Size: int64(len(body)),
		Digest: sha256.Sum256(body)}
	for _, line := range lines[:len(lines)-1] {
		name, value, _ := strings.Cut(line, ": ")
		response.Header.Add(name, value)
	}
	return response
}

var _ = DescribeTable("Inferring a witness",
	func(first, second, retry, place string) {
		Expect(witness.Infer(answer(first), answer(second), answer(retry), witness.Repeating("key-a")).String()).
			To(Equal(place))
	},
	Entry("takes an id, even if the retry has another", `{"id":1}`, `{"id":2}`, `{"id":3}`, "/id in the body"),
	Entry("looks past a constant id", `{"id":"v1","data":[{"id":1}]}`, `{"id":"v1","data":[{"id":2}]}`, `{}`,
		"/data/0/id in the body"),
	Entry("takes Location", "Location: /o/1\n", "Location: /o/2\n", "Location: /o/1\n", "the header Location"),
	Entry("takes the bytes of a file", "%PDF 1", "%PDF 2", "%PDF 1", "the bytes of the body"),
	Entry("reads XML", "<order><id>1</id></order>", "<order><id>2</id></order>", "", "/order/id in the body"),
	Entry("prefers an id that the retry keeps to one of each answer",
		`{"audit_id":1,"cart_id":1}`, `{"audit_id":2,"cart_id":2}`, `{"audit_id":3,"cart_id":1}`, "/cart_id in the body"),
	Entry("takes an unnamed value that the retry keeps", `{"n":1}`, `{"n":2}`, `{"n":1}`, "/n in the body"),
	Entry("takes no unnamed value that changes", `{"n":1}`, `{"n":2}`, `{"n":3}`, ""),
	Entry("takes no time", `{"at":"2027-01-01T00:00:01Z"}`, `{"at":"2027-01-01T00:00:02Z"}`,
		`{"at":"2027-01-01T00:00:01Z"}`, ""),
	Entry("takes no request id", "X-Request-Id: 1\n"+`{"requestId":1}`, "X-Request-Id: 2\n"+`{"requestId":2}`,
		"X-Request-Id: 1\n"+`{"requestId":1}`, ""),
	Entry("takes no echo of the key", `{"id":"for-KEY-A"}`, `{"id":"for-KEY-B"}`, `{"id":"for-KEY-A"}`, ""),
	Entry("takes no text that differs only in its time",
		"Content-Type: text/plain\nok at 10:00:01", "Content-Type: text/plain\nok at 10:00:02",
		"Content-Type: text/plain\nok at 10:00:03", ""),
	Entry("takes no HTML page", "Content-Type: text/html\n<html>1", "Content-Type: text/html\n<html>2", "", ""),
)

var _ = DescribeTable("Weighing a replay's differences",
	func(replay string, weights ...witness.Weight) {
		first := answer(`{"id":1,"amount":5,"status":"new","at":"2027-01-01T00:00:01Z","receipt":"a"}`)
		other := answer(`{"id":2,"amount":5,"status":"new","at":"2027-01-01T00:00:01Z","receipt":"b"}`)
		found := []witness.Weight{}
		for _, difference := range witness.Differences(first, answer(replay), other) {
			found = append(found, difference.Weight)
		}
		Expect(found).To(ConsistOf(weights))
	},
	Entry("order, spelling and a marker are none",
		`{"replayed":true,"receipt":"a","at":"2027-01-01T00:00:01Z","status":"new","amount":5.0,"id":1}`),
	Entry("a time is volatile", `{"id":1,"amount":5,"status":"new","at":"2027-01-01T00:00:09Z","receipt":"a"}`,
		witness.Volatile),
	Entry("a status is progress", `{"id":1,"amount":5,"status":"paid","at":"2027-01-01T00:00:01Z","receipt":"a"}`,
		witness.Progress),
	Entry("an amount is changed", `{"id":1,"amount":"5","status":"new","at":"2027-01-01T00:00:01Z","receipt":"a"}`,
		witness.Changed),
	Entry("a missing member is lost", `{"id":1,"amount":5,"status":"new","at":"2027-01-01T00:00:01Z"}`, witness.Lost),
	Entry("an empty body is lost", ``, witness.Lost),
)

var _ = It("tells a mangled file from another one", func() {
	file := []byte("\x89PNG one \xff\xfe")
	Expect(witness.Mangled(file, []byte(strings.ToValidUTF8(string(file), "\uFFFD")))).To(BeTrue())
	Expect(witness.Mangled(file, file[:6])).To(BeTrue())
	Expect(witness.Mangled(file, []byte("\x89PNG one \xff\xfd"))).To(BeFalse())
})

var _ = It("shows no secret of the target's, as an identity or as a difference", func() {
	first, second := answer(`{"access_token":"first-s3cret"}`), answer(`{"access_token":"second-s3cret"}`)
	marks := witness.Infer(first, second, first, witness.Repeating()).Read(first)
	Expect(marks).To(ConsistOf(HaveField("Value", HavePrefix("sha256:"))))
	Expect(witness.Differences(first, second, second)).To(ConsistOf(HaveField("Text", "/access_token is another")))
})
