package config_test

import (
	"os/exec"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/idemspec/idemspec/internal/cli/config"
	"github.com/idemspec/idemspec/internal/redact"
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite"
)

var _ = Describe("Secrets on the command line", func() {
	const secret = "s3cr3t-0f-st4ging"
	BeforeEach(inScratchFolder)

	starter := func(dir string, args ...string) (text string, unset []string) {
		GinkgoHelper()
		written, unset, err := load(args...).Starter(&suite.Observation{Unsafe: []string{"ran\nstrict: true"}}, dir)
		Expect(err).NotTo(HaveOccurred())
		return string(written), unset
	}

	DescribeTable("reach neither the repeating command nor a new file, which still means the same", func(args ...string) {
		if strings.HasPrefix(args[0], "-") {
			args = append(args, endpoint)
		}
		typed := load(args...)
		command := typed.Suite.Targets[0].Command
		Expect(command).NotTo(ContainSubstring(secret))
		Expect(redact.New(typed.Suite.Secrets...).Own(command)).To(Equal(command), "redaction would break it")
		Expect(typed.Suite.Secrets).To(ContainElement(ContainSubstring(secret)))
		text, unset := starter(".", args...)
		Expect(text).NotTo(ContainSubstring(secret))
		Expect(unset).NotTo(BeEmpty())

		GinkgoT().Setenv("HELD", secret)
		GinkgoT().Setenv("LOGIN", "ann:"+secret)
		text, unset = starter(".", args...)
		Expect(unset).To(BeEmpty())
		write(config.DefaultFile, text)
		read, want := load(), typed.Suite.Targets[0]
		Expect(read.Suite.Gate.Strict).To(BeFalse())
		Expect(read.Suite.Proxy).To(Equal(typed.Suite.Proxy))
		if got := &read.Suite.Targets[0]; want.Token != nil {
			token, err := want.Token(GinkgoT().Context())
			Expect(err).NotTo(HaveOccurred())
			Expect(got.Token(GinkgoT().Context())).To(Equal(token))
			got.Token, want.Token = nil, nil
		}
		want.Command = "idemspec check"
		Expect(read.Suite.Targets).To(HaveExactElements(want))
	},
		Entry("a bearer token", "-H", "Authorization: Bearer "+secret),
		Entry("a header of any name", "-H", "X-Shop:"+secret),
		Entry("another tenant", "--other-tenant", "X-API-Key: "+secret),
		Entry("a password", "-u", "ann:"+secret),
		Entry("a key as the user", "-u", secret+":"),
		Entry("a login in the URL", "https://ann:"+secret+"@staging.example.com/orders"),
		Entry("a key in the query", endpoint+"?page=1&api_key="+secret),
		Entry("a key in the counter", "--counter", "/usage?key="+secret+"#/used"),
		Entry("a proxy's login", "--proxy", "ann:"+secret+"@127.0.0.1:3128"),
		Entry("a member of the body", "-d", `{"note":"${x}","password": "`+secret+`"}`),
		Entry("a field of a form", "-d", "a=1&card[token]="+secret),
		Entry("a token that is also in the path", endpoint+"/"+secret, "-H", "X-Token: "+secret),
		Entry("a pair in a command", "--token-cmd", "echo 'client_secret="+secret+"'"),
		Entry("a flag in a command", "--token-cmd", "echo login --password "+secret),
		Entry("a header in a command", "--token-cmd", `echo -H "Authorization: Basic `+secret+`"`),
	)

	It("are named after the variable that holds them", func() {
		GinkgoT().Setenv("STAGING", secret)
		run := load(endpoint, "-H", "Authorization: Bearer "+secret, "-H", "Accept: */*", "--only", "key", "--json",
			"r.json", "--quick")
		Expect(run.Suite.Targets[0].Command).
			To(Equal(`idemspec check ` + endpoint + ` -H "Authorization: Bearer $STAGING" -H 'Accept: */*' --quick`))
	})

	It("come back through a shell as they were typed", func() {
		if _, err := exec.LookPath("bash"); err != nil {
			Skip("a body with a line break needs bash")
		}
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			held := "s" + rapid.StringMatching(`[a-z$'"\\*;]{0,12}`).Draw(t, "secret")
			GinkgoT().Setenv("HELD_KEY", held)
			GinkgoT().Setenv("PW", "pw")
			body := "a" + rapid.StringMatching("[a-z $'\"\\\\`!é\r\x1b\n]{0,12}").Draw(t, "body")
			args := []string{endpoint, "-H", "X-Key: " + held, "--slow-data", `{"password":"pw"}`, "-d", body}
			command := strings.TrimPrefix(target(args...).Command, "idemspec check")
			printed, err := exec.Command("bash", "-c", `printf '%s|'`+command).Output()
			NewWithT(t).Expect(string(printed), err).To(Equal(strings.Join(args, "|") + "|"))
		})
	})

	It("start a file in which nothing that was seen overrules the profile", func() {
		seen := &suite.Observation{Contract: spec.Contract{
			Identity: "/id", Key: spec.Key{Missing: spec.MissingExecutes}, Conflict: spec.Answer{Status: []int{400}},
		}}
		text, _, err := load(endpoint, "--profile", "pdfapi").Starter(seen, ".")
		Expect(err).NotTo(HaveOccurred())
		write(config.DefaultFile, string(text))
		want, err := spec.Profile("pdfapi")
		want.Identity = "/id"
		Expect(*target().Contract, err).To(Equal(want))
	})

	It("leave a new file's paths working from its own folder", func() {
		write("body.json", `{"a":1}`)
		text, _ := starter("ci", endpoint, "-d", "@body.json")
		write("ci/api.yaml", text)
		Expect(target("--config", "ci/api.yaml").Body).To(MatchJSON(`{"a":1}`))
	})
})
