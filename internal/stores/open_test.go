package stores_test

import (
	"context"
	"database/sql"
	"net"
	"net/url"
	"os"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"github.com/idemspec/idemspec/internal/pgtest"
	"github.com/idemspec/idemspec/internal/stores"
)

func TestOpen(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Opening a store")
}

const secret = "a secret for the tests alone"

// open opens a store and closes it again.
func open(location string) (name string, err error) {
	s, name, err := stores.Open(context.Background(), location)
	if err != nil {
		return "", err
	}
	return name, s.Close()
}

// files returns all that the working folder holds.
func files() map[string]string {
	GinkgoHelper()
	entries, err := os.ReadDir(".")
	Expect(err).NotTo(HaveOccurred())
	contents := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(entry.Name())
		Expect(err).NotTo(HaveOccurred())
		contents[entry.Name()] = string(content)
	}
	return contents
}

func expectRefusal(location string, words ...string) {
	GinkgoHelper()
	before := files()
	_, err := open(location)
	for _, word := range words {
		Expect(err).To(MatchError(ContainSubstring(word)))
	}
	Expect(err.Error()).NotTo(ContainSubstring("hunter"))
	Expect(files()).To(Equal(before))
}

func setSecret(value string) { GinkgoT().Setenv(stores.SecretVariable, value) }

var _ = BeforeEach(func() {
	GinkgoT().Chdir(GinkgoT().TempDir())
	setSecret("")
})

var _ = It("opens memory, in any case, and makes no file", func() {
	Expect(open("memory")).To(Equal("memory"))
	Expect(open("Memory")).To(Equal("memory"))
	Expect(files()).To(BeEmpty())
})

var _ = DescribeTable("takes no address for the name of a file",
	func(location string) { expectRefusal(location, "memory", "SQLite file", "postgres://") },
	EntryDescription("%q"),
	Entry(nil, ""),
	Entry(nil, ":memory:"),
	Entry(nil, "sqlite:mock.db"),
	Entry(nil, "mysql://me:hunter2@127.0.0.1/db"),
	Entry(nil, "postgres:/me:hunter2@127.0.0.1/db"),
	Entry(nil, "me:hunter2@127.0.0.1"),
	Entry(nil, "host=127.0.0.1 password=hunter2"),
)

var _ = Describe("A file", func() {
	It("gets a secret of its own, and both are private", func() {
		const name = "my mock #1 100%.db"
		Expect(open(name)).To(Equal(name))
		Expect(open(name)).To(Equal(name))
		Expect(files()).To(And(HaveLen(2), HaveKeyWithValue(name, HavePrefix("SQLite format 3"))))
		if runtime.GOOS != "windows" {
			Expect(os.Stat(name)).To(HaveField("Mode()", os.FileMode(0o600)))
			Expect(os.Stat(name + ".secret")).To(HaveField("Mode()", os.FileMode(0o600)))
		}
	})

	It("opens with its secret as an editor saves it, or from the environment", func() {
		Expect(open("mock.db")).Error().To(Succeed())
		made := strings.TrimSpace(files()["mock.db.secret"])
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(made + "\r\n")
		Expect(err).NotTo(HaveOccurred())
		for _, saved := range []string{made, "\ufeff" + made + " \r\n\r\n", wide} {
			Expect(os.WriteFile("mock.db.secret", []byte(saved), 0o600)).To(Succeed())
			Expect(open("mock.db")).Error().To(Succeed())
		}

		Expect(os.Truncate("mock.db.secret", 0)).To(Succeed())
		expectRefusal("mock.db", "mock.db.secret is empty")
		Expect(os.Remove("mock.db.secret")).To(Succeed())
		expectRefusal("mock.db", "mock.db.secret is missing", stores.SecretVariable)
		setSecret(made)
		Expect(open("mock.db")).Error().To(Succeed())
	})

	It("writes down no secret that it is given, and refuses another", func() {
		setSecret(secret)
		Expect(open("mock.db")).Error().To(Succeed())
		Expect(files()).To(HaveLen(1))
		setSecret("hunter2 hunter2 hunter2")
		expectRefusal("mock.db", "not the one", stores.SecretVariable)
	})

	It("is left alone if it is something else", func() {
		Expect(os.WriteFile("api.yaml", []byte("openapi: 3.1.0\n"), 0o600)).To(Succeed())
		expectRefusal("api.yaml", "api.yaml", "not a database")

		db, err := sql.Open("sqlite", "app.db")
		Expect(err).NotTo(HaveOccurred())
		Expect(db.Exec("CREATE TABLE users (name TEXT)")).Error().To(Succeed())
		Expect(db.Close()).To(Succeed())
		expectRefusal("app.db", "belongs to something else")
	})

	It("must be a file in a folder that exists", func() {
		expectRefusal(".", "is a folder")
		expectRefusal("missing/mock.db", "no folder missing")
	})
})

var _ = Describe("A PostgreSQL URL", func() {
	DescribeTable("never shows its password",
		func(location, words string) {
			// A server of our own that hangs up on everyone.
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			Expect(err).NotTo(HaveOccurred())
			defer listener.Close()
			go func() {
				for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
					conn.Close()
				}
			}()
			expectRefusal(strings.Replace(location, "HOST", listener.Addr().String(), 1), words)
		},
		EntryDescription("%s%.0s"),
		Entry(nil, "postgres://me:hunter2@HOST/db", "failed to connect"),
		Entry(nil, "PostgreSQL://me@HOST/db?password=hunter2", "failed to connect"),
		Entry(nil, "postgres://me@HOST/db?password=hunter2&sslmode=perhaps", "not valid"),
		Entry(nil, "postgres://me:hunter2%zz@HOST/db", "percent-encode"),
		Entry(nil, "postgres://me:2/hunter@HOST/db", "percent-encode"),
		Entry(nil, "postgres://me:a@hunter2#@HOST/db", "percent-encode"),
	)

	It("needs a secret, and is named without its user or query", func() {
		location := pgtest.Schema(GinkgoT())
		expectRefusal(location, stores.SecretVariable, "openssl rand")

		setSecret(secret)
		address, err := url.Parse(location)
		Expect(err).NotTo(HaveOccurred())
		Expect(open(location)).To(Equal("postgres://" + address.Host + address.Path))
	})
})
