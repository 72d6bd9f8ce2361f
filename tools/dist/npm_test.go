package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"github.com/idemspec/idemspec/mockserver"
)

func unpack(packed file, err error) map[string]string {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	unzipped, err := gzip.NewReader(bytes.NewReader(packed.content))
	Expect(err).NotTo(HaveOccurred())
	archive, files := tar.NewReader(unzipped), map[string]string{}
	for header, err := archive.Next(); err == nil; header, err = archive.Next() {
		content, err := io.ReadAll(archive)
		Expect(err).NotTo(HaveOccurred())
		files[header.Name] = string(content)
	}
	return files
}

var _ = Describe("The npm packages", func() {
	windows, mac := platform{"windows", "amd64"}, platform{"darwin", "arm64"}

	It("hold each program under Node's names for its platform", func() {
		files := unpack(npmPlatform("../..", "v1.2.3", windows, entry{"idemspec.exe", 0o755, []byte("program")}))
		Expect(files).To(HaveKeyWithValue("package/idemspec.exe", "program"))
		Expect(gjson.Get(files["package/package.json"], "[name,version,os,cpu]").Raw).
			To(MatchJSON(`["idemspec-win32-x64", "1.2.3", ["win32"], ["x64"]]`))
	})

	It("have a main one that needs those, runs no script, and has a type for every finding", func() {
		files := unpack(npmMain("../..", "v1.2.3", []platform{windows, mac}))
		Expect(gjson.Get(files["package/package.json"], "[optionalDependencies,dependencies,scripts]").Raw).
			To(MatchJSON(`[{"idemspec-win32-x64": "1.2.3", "idemspec-darwin-arm64": "1.2.3"}]`))
		for _, name := range mockserver.Findings() {
			Expect(files["package/index.d.ts"]).To(ContainSubstring(`| "` + name + `"`))
		}
	})

	DescribeTable("have a semantic version", func(version, want string) { Expect(npmVersion(version)).To(Equal(want)) },
		Entry(nil, "v1.2.3-4-gabc1234-dirty", "1.2.3-4-gabc1234-dirty"),
		Entry(nil, "0123456", "0.0.0-build-0123456"),
		Entry(nil, "nightly/1.2", "0.0.0-build-nightly-1-2"),
	)
})
