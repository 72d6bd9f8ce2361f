package strictyaml_test

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/strictyaml"
)

type colour string

func (colour) Choices() []string { return []string{"red", "green"} }

type settings struct {
	MaxLength int           `yaml:"maxLength"`
	Wait      time.Duration `yaml:"wait"`
	Colour    colour        `yaml:"colour"`
	On        bool          `yaml:"on"`
	Names     []string      `yaml:"names"`
	Inner     []settings    `yaml:"inner"`
}

func decode(text string) (into settings, err error) {
	node, err := strictyaml.Parse("f.yaml", []byte(text))
	if err == nil {
		_, err = strictyaml.Decode("f.yaml", node, &into)
	}
	return into, err
}

var _ = Describe("Decoding", func() {
	DescribeTable("reads a file however it was saved",
		func(text string) {
			Expect(decode(text)).To(Equal(
				settings{MaxLength: 8, Wait: 36 * time.Hour, Colour: "red", On: true, Names: []string{"007"}}))
		},
		Entry("clean", "maxLength: 8\nwait: 36h\ncolour: red\non: true\nnames: ['007']\n"),
		Entry("with a byte-order mark and CRLF",
			"\uFEFF---\r\nmaxLength: 8\r\nwait: 1d12h\r\ncolour: red\r\non: yes\r\nnames: 007\r\n"),
		Entry("in other cases", "MAX_LENGTH: '8'\nWait: 36H\nColour: RED\nON: True\nnames: [007]\n"),
		Entry("with a merge", "<<: {maxLength: 1, wait: 36h}\nmaxLength: 8\ncolour: red\non: true\nnames: ['007']\n"),
	)

	DescribeTable("names the place, the cause and the cure",
		func(text, message string) {
			_, err := decode(text)
			Expect(err).To(MatchError(HavePrefix(message)))
		},
		Entry("an unknown field", "inner:\n  - maxLenght: 8",
			`f.yaml:2:5: inner.0: unknown field "maxLenght"; did you mean "maxLength"?`),
		Entry("an unknown value", "colour: gren", `f.yaml:1:9: colour: unknown value "gren"; did you mean "green"?`),
		Entry("a field twice", "wait: 1s\nWait: 2s", `f.yaml:2:1: "Wait" stands on line 1 already`),
		Entry("a fraction", "maxLength: 1.5", `f.yaml:1:12: maxLength: "1.5" is not a whole number`),
		Entry("a duration without a unit", "wait: 24", `f.yaml:1:7: wait: "24" is no duration`),
		Entry("two documents", "on: true\n---\non: false", "f.yaml:2: a second YAML document"),
		Entry("nothing", "# only a comment", "f.yaml is empty"),
	)

	It("refuses an alias bomb", func() {
		bomb := "inner:\n- &a0 {on: true}\n"
		for level := range 12 {
			bomb += fmt.Sprintf("- &a%d {inner: [%s]}\n", level+1, strings.Repeat(fmt.Sprintf("*a%d,", level), 9))
		}
		_, err := decode(bomb)
		Expect(err).To(MatchError(ContainSubstring("with aliases unfolded")))
	})

	It("refuses a value that holds itself", func() {
		_, err := decode("inner: &a [{inner: *a}]")
		Expect(err).To(MatchError(ContainSubstring("nests")))
	})
})
