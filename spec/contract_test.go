package spec_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"go.yaml.in/yaml/v3"

	"github.com/idemspec/idemspec/spec"
)

var update = flag.Bool("update", false, "write the generated files again")

func levelOf(contract spec.Contract, id string) spec.Level {
	GinkgoHelper()
	requirement, err := spec.FindRequirement(id)
	Expect(err).NotTo(HaveOccurred())
	return contract.Level(requirement)
}

var _ = Describe("A contract", func() {
	parse := func(text string) spec.Contract {
		GinkgoHelper()
		contract, err := spec.ParseContract("c.yaml", []byte(text))
		Expect(err).NotTo(HaveOccurred())
		return contract
	}

	It("survives being written and read, for every profile", func() {
		Expect(spec.Profiles()).To(ContainElements("core", "shotly", "pdfapi", "ietf", "stripe", "adyen", "paypal", "square",
			"open-banking"))
		for _, name := range spec.Profiles() {
			profile, err := spec.Profile(name)
			Expect(err).NotTo(HaveOccurred())
			profile.Profile = ""
			written, err := yaml.Marshal(profile)
			Expect(err).NotTo(HaveOccurred())
			read := parse(string(written))
			read.Profile = ""
			Expect(read).To(Equal(profile), name)
		}
	})

	It("overrides only what it states", func() {
		contract := parse("profile: shotly\nkey: {maxLength: 64}\nretention: {ttl: 7d}")
		Expect(contract.Key).To(And(HaveField("MinLength", 8), HaveField("MaxLength", 64)))
		Expect(contract.Retention).To(Equal(spec.Retention{TTL: 7 * 24 * time.Hour, From: spec.FromRequest,
			After: spec.ExpiredExecutes}))
	})

	It("clears a fact by null, and not by a name with nothing after it", func() {
		Expect(parse("profile: ietf\nconflict:\n  # status: 409").Conflict.Status).To(ConsistOf(422))
		Expect(parse("profile: ietf\nconflict: null").Conflict).To(BeZero())
	})

	It("lets an assumed fact only warn, until somebody states it", func() {
		Expect(levelOf(parse("profile: shotly"), "key.refused")).To(Equal(spec.Advisory))
		stated := parse("profile: shotly\nkey: {invalid: {status: 422}}")
		Expect(levelOf(stated, "key.refused")).To(Equal(spec.Required))
		Expect(levelOf(stated, "normalization.urls")).To(Equal(spec.Advisory))
	})

	It("passes an advisory level on to the requirements beneath", func() {
		Expect(levelOf(parse("profile: core"), "conflict.each-field")).To(Equal(spec.Required))
		Expect(levelOf(parse("profile: adyen"), "conflict.each-field")).To(Equal(spec.Advisory))
	})

	DescribeTable("refuses what is unknown or impossible, with its place",
		func(text, message string) {
			_, err := spec.ParseContract("c.yaml", []byte(text))
			Expect(err).To(MatchError(HavePrefix(message)))
		},
		Entry(nil, "profile: strip", `c.yaml:1:10: profile: there is no profile "strip"; did you mean "stripe"?`),
		Entry(nil, "profile:\nscope: account", `c.yaml:1:9: profile: there is no profile ""`),
		Entry(nil, "inflight:\n  duplicat: wait",
			`c.yaml:2:3: inFlight: unknown field "duplicat"; did you mean "duplicate"?`),
		Entry(nil, "key: {minLength: 9, maxLength: 8}", "c.yaml:1:32: key.maxLength: 8 is less than minLength, 9"),
		Entry(nil, "key: {alphabet: z-a}", "c.yaml:1:6: key: the alphabet is not"),
		Entry(nil, "conflict: {status: 200}", "c.yaml:1:20: conflict.status: 200 is no error status"),
		Entry(nil, "key: {missing: generate}", "c.yaml:1:16: key.missing: a generated key must reach the caller"),
		Entry(nil, "assumed: [key.invalit]",
			`c.yaml:1:10: assumed: there is no fact "key.invalit"; did you mean "key.invalid"?`),
		Entry(nil, "levels: {replay.bodi: advisory}",
			`c.yaml:1:23: levels.replay.bodi: there is no requirement "replay.bodi"; did you mean "replay.body"?`),
	)

	DescribeTable("decides keys by its grammar",
		func(key string, valid bool) {
			grammar, err := parse("profile: shotly").Key.Grammar()
			Expect(err).NotTo(HaveOccurred())
			Expect(grammar.Check(key) == nil).To(Equal(valid))
		},
		Entry(nil, "a.b_c:d-", true), Entry(nil, strings.Repeat("Z", 128), true),
		Entry(nil, "1234567", false), Entry(nil, strings.Repeat("Z", 129), false), Entry(nil, "12345678~", false),
		Entry(nil, "12345678é", false),
	)
})

var _ = Describe("The catalogue", func() {
	It("rests only on facts that a contract can state", func() {
		for _, requirement := range spec.Requirements() {
			contract := spec.Contract{Key: spec.Key{In: spec.InHeader, Name: "K"}, Assumed: requirement.Facts}
			if requirement.Under != "" {
				contract.Levels = map[string]spec.Level{requirement.Under: spec.Advisory}
			}
			Expect(contract.Validate()).To(Succeed(), requirement.ID)
			Expect([]string{requirement.Text, requirement.Usually, requirement.Source}).NotTo(ContainElement(""), requirement.ID)
		}
	})

	It("is what docs/requirements.md shows", func() {
		const file, marker = "../docs/requirements.md",
			"<!-- The rest is generated from spec/requirements.yaml: make docs -->\n"
		page, err := os.ReadFile(file)
		Expect(err).NotTo(HaveOccurred())
		introduction, _, _ := strings.Cut(string(page), marker)
		current := introduction + marker + requirementTables()
		if *update {
			Expect(os.WriteFile(file, []byte(current), 0o644)).To(Succeed())
			return
		}
		Expect(string(page)).To(Equal(current), "run make docs")
	})
})

func requirementTables() string {
	var tables strings.Builder
	area := ""
	for _, r := range spec.Requirements() {
		if r.Area() != area {
			area = r.Area()
			fmt.Fprintf(&tables, "\n## %s\n\n| Id | Level | Requirement | Source |\n|---|---|---|---|\n", area)
		}
		fmt.Fprintf(&tables, "| `%s` | %s | %s | %s |\n", r.ID, r.Level, r.Text, r.Source)
	}
	return tables.String()
}

func FuzzContract(f *testing.F) {
	for _, name := range spec.Profiles() {
		text, err := os.ReadFile("profiles/" + name + ".yaml")
		NewWithT(f).Expect(err).NotTo(HaveOccurred())
		f.Add(text, "a-key-0123")
	}
	f.Add([]byte("<<: &a {key: {pattern: '^k[0-9]+$', format: uuid}}\nlevels: *a"), "\xff")
	f.Fuzz(func(t *testing.T, text []byte, key string) {
		g := NewWithT(t)
		contract, err := spec.ParseContract("c.yaml", text)
		if err != nil {
			g.Expect(err).To(MatchError(HavePrefix("c.yaml")))
			return
		}
		grammar, err := contract.Key.Grammar()
		g.Expect(err).NotTo(HaveOccurred())
		if grammar.Check(key) == nil {
			g.Expect(len([]rune(key))).To(BeNumerically(">=", max(contract.Key.MinLength, 1)))
		}
	})
}
