// Command dist builds the release archives, the npm packages and their checksums. Run it from the module's root.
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

type platform struct{ system, architecture string }

// A file is one that is released.
type file struct {
	name    string
	content []byte
}

func release(version string, targets []string, out string) error {
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	var platforms []platform
	var files []file
	for _, target := range targets {
		system, architecture, _ := strings.Cut(target, "/")
		p := platform{system, architecture}
		packed, err := pack(version, p)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		platforms, files = append(platforms, p), append(files, packed...)
	}
	mainPackage, err := npmMain(".", version, platforms)
	if err != nil {
		return err
	}
	var checksums []byte
	for _, f := range append(files, mainPackage) {
		if err := os.WriteFile(filepath.Join(out, f.name), f.content, 0o666); err != nil {
			return err
		}
		checksums = fmt.Appendf(checksums, "%x  %s\n", sha256.Sum256(f.content), f.name)
		log.Print(filepath.Join(out, f.name))
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), checksums, 0o666)
}

// pack returns the archive and the npm package of a platform.
func pack(version string, p platform) ([]file, error) {
	name, extension, compress := "idemspec", ".tar.gz", tarball
	if p.system == "windows" {
		name, extension, compress = "idemspec.exe", ".zip", zipped
	}
	binary, err := build(version, p.system, p.architecture)
	if err != nil {
		return nil, err
	}
	program := entry{name, 0o755, binary}
	entries := []entry{program}
	for _, path := range []string{"LICENSE", "README.md", "schemas/config.schema.json", "schemas/report.schema.json"} {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry{path, 0o644, content})
	}
	folder := strings.Join([]string{"idemspec", version, p.system, p.architecture}, "_")
	archive, err := compress(folder, entries)
	if err != nil {
		return nil, err
	}
	forNPM, err := npmPlatform(".", version, p, program)
	return []file{{folder + extension, archive}, forNPM}, err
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
