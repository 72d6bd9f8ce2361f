package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestDist(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Release archives")
}

var _ = Describe("An archive holds the program, executable, in a folder", func() {
	entries := []entry{{"idemspec", 0o755, []byte("program")}}

	It("as a tarball", func() {
		packed, err := tarball("release", entries)
		Expect(err).NotTo(HaveOccurred())
		unzipped, err := gzip.NewReader(bytes.NewReader(packed))
		Expect(err).NotTo(HaveOccurred())
		archive := tar.NewReader(unzipped)
		Expect(archive.Next()).To(And(HaveField("Name", "release/idemspec"), HaveField("Mode", int64(0o755))))
		Expect(io.ReadAll(archive)).To(BeEquivalentTo("program"))
	})

	It("as a zip file", func() {
		packed, err := zipped("release", entries)
		Expect(err).NotTo(HaveOccurred())
		archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
		Expect(err).NotTo(HaveOccurred())
		Expect(archive.File[0].Mode()).To(Equal(fs.FileMode(0o755)))
		Expect(fs.ReadFile(archive, "release/idemspec")).To(BeEquivalentTo("program"))
	})
})
