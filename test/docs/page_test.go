//go:build unix

package docs_test

import (
	"regexp"
	"strconv"
	"strings"
)

// A block is a fenced block of a page, with what the comment on the line before it says:
//
//	<!-- test: exit 1 -->     it ends with that code
//	<!-- test: skip, why -->  it is not run, but its commands, flags and make targets must exist
//	<!-- test: file NAME -->  it is saved for the blocks after it
type block struct {
	line           int
	language, text string
	exit           int
	skip           bool
	file           string
}

var (
	fenced    = regexp.MustCompile("(?ms)^(?: *<!-- test: (\\w+),? *([^\n]*?) *-->\n+)?( *)```(\\w*)\n(.*?)^ *```$")
	heading   = regexp.MustCompile(`(?m)^#+ +(.*)$`)
	link      = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	codeSpan  = regexp.MustCompile("`[^`\n]*`")
	notInSlug = regexp.MustCompile(`[^\pL\pN _-]`)
)

func blocksOf(page string) []block {
	var blocks []block
	for _, at := range fenced.FindAllStringSubmatchIndex(page, -1) {
		group := func(n int) string { return page[max(at[2*n], 0):max(at[2*n+1], 0)] }
		b := block{
			line: strings.Count(page[:at[8]], "\n") + 1, language: group(4),
			text: strings.ReplaceAll("\n"+group(5), "\n"+group(3), "\n")[1:],
		}
		switch group(1) {
		case "exit":
			b.exit, _ = strconv.Atoi(group(2))
		case "skip":
			b.skip = true
		case "file":
			b.file = group(2)
		}
		blocks = append(blocks, b)
	}
	return blocks
}

func proseOf(page string) string { return fenced.ReplaceAllString(page, "") }

// linksOf returns the targets of a page's links, but for those to other sites.
func linksOf(page string) []string {
	var targets []string
	for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(proseOf(page), ""), -1) {
		if !strings.Contains(match[1], "://") {
			targets = append(targets, match[1])
		}
	}
	return targets
}

func anchorsOf(page string) []string {
	var anchors []string
	for _, match := range heading.FindAllStringSubmatch(proseOf(page), -1) {
		anchors = append(anchors, strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return anchors
}
