// Command dist builds the release archives and their checksums. Run it from the module's root.
package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const everyPlatform = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64"

func main() {
	version := flag.String("version", "dev", "the version that the binaries report")
	platforms := flag.String("platforms", everyPlatform, "the systems to build for")
	out := flag.String("out", "dist", "the folder to write to")
	flag.Parse()
	log.SetFlags(0)
	if err := release(*version, strings.Split(*platforms, ","), *out); err != nil {
		log.Fatal("dist: ", err)
	}
}

func release(version string, platforms []string, out string) error {
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	var checksums []byte
	for _, platform := range platforms {
		name, archive, err := pack(version, platform)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		if err := os.WriteFile(filepath.Join(out, name), archive, 0o666); err != nil {
			return err
		}
		checksums = fmt.Appendf(checksums, "%x  %s\n", sha256.Sum256(archive), name)
		log.Print(filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), checksums, 0o666)
}

func pack(version, platform string) (name string, archive []byte, err error) {
	system, architecture, _ := strings.Cut(platform, "/")
	program, extension, compress := "idemspec", ".tar.gz", tarball
	if system == "windows" {
		program, extension, compress = "idemspec.exe", ".zip", zipped
	}
	binary, err := build(version, system, architecture)
	if err != nil {
		return "", nil, err
	}
	entries := []entry{{program, 0o755, binary}}
	for _, path := range []string{"LICENSE", "README.md", "schemas/config.schema.json", "schemas/report.schema.json"} {
		content, err := os.ReadFile(path)
		if err != nil {
			return "", nil, err
		}
		entries = append(entries, entry{path, 0o644, content})
	}
	folder := strings.Join([]string{"idemspec", version, system, architecture}, "_")
	archive, err = compress(folder, entries)
	return folder + extension, archive, err
}

func build(version, system, architecture string) ([]byte, error) {
	scratch, err := os.MkdirTemp("", "idemspec-dist-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	binary := filepath.Join(scratch, "idemspec")
	cmd := exec.Command("go", "build", "-trimpath", "-o", binary,
		"-ldflags", "-s -w -X github.com/idemspec/idemspec/internal/cli.version="+version, "./cmd/idemspec")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+architecture)
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return nil, err
	}
	return os.ReadFile(binary)
}
