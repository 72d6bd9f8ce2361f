package openapi_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/spec"
)

func TestOpenAPI(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "openapi")
}

func documentOf(text string) *spec.Document {
	GinkgoHelper()
	document, err := spec.ParseDocument("api.yaml", []byte(text), spec.LoadOptions{})
	Expect(err).NotTo(HaveOccurred())
	return document
}
