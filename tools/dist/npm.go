package main

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// npmSource holds the main package, but for its version and its optional dependencies.
const npmSource = "npm"

var (
	semanticVersion = regexp.MustCompile(`^\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`)
	notInVersion    = regexp.MustCompile(`[^0-9A-Za-z-]`)
	// nodeNames has the systems and processors that Node names otherwise than Go.
	nodeNames = map[string]string{"windows": "win32", "amd64": "x64"}
)

// npmVersion turns what is no semantic version, such as a commit's hash, into a pre-release of 0.0.0.
func npmVersion(version string) string {
	if plain := strings.TrimPrefix(version, "v"); semanticVersion.MatchString(plain) {
		return plain
	}
	return "0.0.0-build-" + notInVersion.ReplaceAllString(version, "-")
}

func (p platform) inNode() (system, processor string) {
	return cmp.Or(nodeNames[p.system], p.system), cmp.Or(nodeNames[p.architecture], p.architecture)
}

func (p platform) npmName() string {
	system, processor := p.inNode()
	return "idemspec-" + system + "-" + processor
}

// npmPlatform packs the program for one platform. npm installs it only there.
func npmPlatform(root, version string, p platform, program entry) (file, error) {
	system, processor := p.inNode()
	return npmPackage(root, p.npmName(), version, []entry{program}, map[string]any{
		"description": "The idemspec program for " + system + " on " + processor, "license": "MIT",
		"os": []string{system}, "cpu": []string{processor}, "preferUnplugged": true,
	})
}

// npmMain packs the package that picks the one of its platform.
func npmMain(root, version string, platforms []platform) (file, error) {
	sources, err := os.ReadDir(filepath.Join(root, npmSource))
	if err != nil {
		return file{}, err
	}
	var entries []entry
	var manifest map[string]any
	for _, source := range sources {
		content, err := os.ReadFile(filepath.Join(root, npmSource, source.Name()))
		if err == nil && source.Name() == "package.json" {
			err = json.Unmarshal(content, &manifest)
		} else {
			entries = append(entries, entry{source.Name(), 0o644, content}) // npm makes the command executable
		}
		if err != nil {
			return file{}, err
		}
	}
	optional := map[string]string{}
	for _, p := range platforms {
		optional[p.npmName()] = npmVersion(version)
	}
	manifest["optionalDependencies"] = optional
	return npmPackage(root, "idemspec", version, entries, manifest)
}

func npmPackage(root, name, version string, entries []entry, manifest map[string]any) (file, error) {
	manifest["name"], manifest["version"] = name, npmVersion(version)
	text, err := json.MarshalIndent(manifest, "", "  ")
	if err != nil {
		return file{}, err
	}
	license, err := os.ReadFile(filepath.Join(root, "LICENSE"))
	if err != nil {
		return file{}, err
	}
	entries = append(entries, entry{"package.json", 0o644, append(text, '\n')}, entry{"LICENSE", 0o644, license})
	packed, err := tarball("package", entries)
	return file{name + "-" + npmVersion(version) + ".tgz", packed}, err
}
