package cli_test

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/suite"
)

const awsKey, awsSecret = "AKIDEXAMPLE0001", "wJalrXUtnFEMI7K7MDENGbPxRfiCY"

// awsSignature works out Signature Version 4 from its specification, and not with the product's library.
func awsSignature(r *http.Request, body []byte) string {
	parts := regexp.MustCompile(`Credential=\w+/(\S+), ?SignedHeaders=(\S+),`).
		FindStringSubmatch(r.Header.Get("Authorization"))
	if parts == nil {
		return "none"
	}
	headers := ""
	for name := range strings.SplitSeq(parts[2], ";") {
		value := map[string]string{"host": r.Host, "content-length": strconv.Itoa(len(body))}[name]
		headers += name + ":" + cmp.Or(value, r.Header.Get(name)) + "\n"
	}
	request := fmt.Sprintf("%s\n%s\n%s\n%s\n%s\n%x", r.Method, r.URL.Path, r.URL.Query().Encode(), headers, parts[2],
		sha256.Sum256(body))
	text := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", r.Header.Get("X-Amz-Date"), parts[1],
		sha256.Sum256([]byte(request)))
	key := []byte("AWS4" + awsSecret)
	for _, step := range append(strings.Split(parts[1], "/"), text) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(step))
		key = mac.Sum(nil)
	}
	return hex.EncodeToString(key)
}

// signedShop lets in the requests whose signature a function finds right.
func signedShop(isRight func(r *http.Request, body []byte) bool) string {
	api := shop()
	return serve(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); !isRight(r, body) {
			http.Error(w, "the signature is wrong", http.StatusForbidden)
			return
		}
		r.Header.Set("Authorization", "Bearer test-alice-1")
		api.ServeHTTP(w, r)
	}).URL
}

var _ = Describe("Signing", func() {
	It("for AWS is accepted where curl's is, and shows no secret", func() {
		needs("curl")
		line := fmt.Sprintf(
			`%s/orders --aws-sigv4 aws:amz:eu-west-1:execute-api -u %s:%s -H 'Idempotency-Key: k1' --json '%s'`,
			signedShop(func(r *http.Request, body []byte) bool {
				return strings.HasSuffix(r.Header.Get("Authorization"), "Signature="+awsSignature(r, body))
			}), awsKey, awsSecret, order)
		shell(0, "curl -sf "+line)
		printed := shell(0, "idemspec check --quick -v --counter '/orders#' --json r.json curl "+line)
		Expect(readReport("r.json").Results).To(ContainElements(
			result("conflict.refused", suite.Pass), result("scope.credentials", suite.Pass)))
		Expect(printed + read("r.json")).NotTo(Or(ContainSubstring(awsSecret), ContainSubstring(awsKey)))
	})

	It("by a command covers the method, the URL, the headers and the body", func() {
		base := signedShop(func(r *http.Request, body []byte) bool {
			given, _ := base64.StdEncoding.DecodeString(r.Header.Get("X-Signature"))
			var signed struct {
				Method, URL string
				Headers     map[string]string
				Body        []byte
			}
			return json.Unmarshal(given, &signed) == nil && signed.Method == r.Method && bytes.Equal(signed.Body, body) &&
				signed.URL == "http://"+r.Host+r.RequestURI && signed.Headers["Idempotency-Key"] == r.Header.Get("Idempotency-Key")
		})
		run(0, "check", base+"/orders", "-d", order, "--only", "conflict.refused,scope.credentials",
			"--sign-cmd", `printf 'X-Signature: %s\r\n' "$(base64 | tr -d '\n')"`)
	})

	DescribeTable("says what is wrong with it", func(code int, cause string, flags ...string) {
		GinkgoT().Setenv("AWS_ACCESS_KEY_ID", "")
		Expect(run(code, checkOrders(serve(shop().ServeHTTP).URL, flags...)...)).To(ContainSubstring(cause))
	},
		Entry("without keys", 2, "needs --user KEY:SECRET", "--aws-sigv4", "aws:amz:eu-west-1:s3"),
		Entry("for another provider", 2, "--sign-cmd", "--aws-sigv4", "osc:osc", "-u", "a:b"),
		Entry("without a region", 3, "REGION:SERVICE", "--aws-sigv4", "aws:amz", "-u", "a:b"),
		Entry("if the command prints no header", 3, "'Name: value'", "--sign-cmd", "echo abcdef"),
	)
})
