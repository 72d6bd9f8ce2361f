package schemas

import (
	"regexp/syntax"
	"strconv"
	"strings"
	"unicode"
)

// withoutLookarounds drops the groups that RE2 lacks. What is left matches more, so its texts must be checked.
func withoutLookarounds(pattern string) string {
	var kept strings.Builder
	depth, inClass := 0, false // depth counts the open groups of a lookaround
	for i := 0; i < len(pattern); i++ {
		token := pattern[i : i+1]
		if token == `\` && i+1 < len(pattern) {
			token = pattern[i : i+2]
			i++
		}
		switch rest := pattern[i:]; {
		case inClass || token == "[":
			inClass = token != "]"
		case token == "(" && (depth > 0 || isLookaround(rest)):
			depth++
		case token == ")" && depth > 0:
			depth--
			continue
		}
		if depth == 0 {
			kept.WriteString(token)
		}
	}
	return kept.String()
}

func isLookaround(group string) bool {
	group = strings.Replace(group[:min(len(group), 4)], "(?<", "(?", 1)
	return strings.HasPrefix(group, "(?=") || strings.HasPrefix(group, "(?!")
}

// matchingTexts lists texts that are likely to match a pattern, shortest first. Variants give other texts.
func matchingTexts(pattern string, minLength, variant int) []string {
	tree, err := syntax.Parse(longRepeat.ReplaceAllString(RE2(withoutLookarounds(pattern)), "{$1,}"), syntax.Perl)
	if err != nil {
		return nil
	}
	var complete, repeating []string
	for attempt := range 3 {
		for _, extra := range []int{0, 1, 2, 3, 5, 8, 12, 16, 24, 32, max(minLength-2, 0), max(minLength-1, 0), minLength} {
			s := patternWriter{variant: variant, extra: extra, attempt: attempt}
			s.write(tree)
			if s.variant == 0 && len(s.text) > 0 {
				complete = append(complete, string(s.text))
			} else {
				repeating = append(repeating, string(s.text))
			}
		}
	}
	return append(complete, repeating...)
}

// A patternWriter writes one text for a pattern.
type patternWriter struct {
	text []rune
	// variant is used up, digit by digit, by the characters that have a choice.
	variant int
	// extra is how many repetitions beyond the needed ones are still to be made.
	extra int
	// attempt picks among branches, and from the second on mixes the kinds of character, as lookaheads often demand.
	attempt int
	steps   int
}

func (s *patternWriter) write(node *syntax.Regexp) {
	if s.steps++; s.steps > 4*maxInventedLength {
		return
	}
	switch node.Op {
	case syntax.OpLiteral:
		s.text = append(s.text, node.Rune...)
	case syntax.OpCharClass:
		s.pick(choicesIn(node.Rune))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		s.pick([]rune(alphanumerics))
	case syntax.OpAlternate:
		s.write(node.Sub[s.attempt%len(node.Sub)])
	case syntax.OpStar:
		s.repeat(node.Sub[0], 0, -1)
	case syntax.OpPlus:
		s.repeat(node.Sub[0], 1, -1)
	case syntax.OpQuest:
		// An optional sign or prefix is better left out; an optional group may be all there is.
		if s.attempt > 0 {
			s.repeat(node.Sub[0], 0, 1)
		}
	case syntax.OpRepeat:
		s.repeat(node.Sub[0], node.Min, node.Max)
	default:
		for _, sub := range node.Sub {
			s.write(sub)
		}
	}
}

func (s *patternWriter) repeat(node *syntax.Regexp, fewest, most int) {
	more := s.extra
	if most >= 0 {
		more = min(more, most-fewest)
	}
	s.extra -= more
	for range fewest + more {
		s.write(node)
	}
}

func (s *patternWriter) pick(choices []rune) {
	if len(choices) == 0 {
		return
	}
	const stride = 27 // from a lower-case letter to a capital, to a digit
	shift := min(s.attempt, 1) * len(s.text) * stride
	s.text = append(s.text, choices[(s.variant%len(choices)+shift)%len(choices)])
	s.variant /= len(choices)
}

// choicesIn returns the plainest characters of a class, which is given as pairs of bounds.
// Zero comes last: it makes a poor amount.
func choicesIn(ranges []rune) []rune {
	var plain, others []rune
	for _, r := range strings.Replace(alphanumerics, "0", "", 1) + "0" {
		for i := 0; i < len(ranges); i += 2 {
			if ranges[i] <= r && r <= ranges[i+1] {
				plain = append(plain, r)
			}
		}
	}
	if len(plain) > 0 {
		return plain
	}
	for i := 0; i < len(ranges); i += 2 {
		for r := ranges[i]; r <= min(ranges[i+1], ranges[i]+unicode.MaxASCII); r++ {
			if strconv.IsPrint(r) {
				others = append(others, r)
			}
		}
	}
	return others
}
