package audit

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/idemspec/idemspec/spec"
)

// countersUpTo is the number of digits below which a number is too short to be random.
const countersUpTo = 9

var (
	emailAddress = regexp.MustCompile(`[\w.+-](?:@|%40)[\w-]+\.[a-zA-Z]{2,}`)
	writtenTime  = regexp.MustCompile(`^[a-zA-Z_:.-]*\d{4}-\d\d-\d\d[T _-]\d\d[:.-]?\d\d[\d:.+-]*Z?$`)
)

func (a *Auditor) checkStrength(now *attempt) {
	previous := a.lastKeyed
	if now.key == "" {
		return
	}
	a.lastKeyed = now
	if flaw := flawOf(now.key, now.start); flaw != "" {
		a.find(weakKey, spec.Advisory, newCase(now, now, "The key of %v %s.", now, flaw))
	} else if previous != nil && previous.caller == now.caller && counts(previous.key, now.key) {
		a.find(weakKey, spec.Advisory, newCase(previous, now, "The keys of %v and %v count up.", previous, now))
	}
}

// flawOf runs for every new key, so a cheap test stands before each pattern.
func flawOf(key string, sent time.Time) string {
	label, number, isNumbered := splitNumber(key)
	switch {
	case isNumbered && isTimestamp(number, sent):
		return "is a timestamp"
	case isNumbered && label == "" && len(strconv.FormatInt(number, 10)) <= countersUpTo:
		return "is a small number"
	case (strings.Contains(key, "@") || strings.Contains(key, "%40")) && emailAddress.MatchString(key):
		return "holds an e-mail address"
	case hasDashedDate(key) && writtenTime.MatchString(key):
		return "is a timestamp"
	}
	return ""
}

// splitNumber reads a key such as "order-17": a label without digits, and then a number.
func splitNumber(key string) (label string, number int64, ok bool) {
	first := strings.IndexFunc(key, isDigit)
	if first < 0 || strings.ContainsFunc(key[first:], func(r rune) bool { return !isDigit(r) }) {
		return "", 0, false
	}
	number, err := strconv.ParseInt(key[first:], 10, 64)
	return key[:first], number, err == nil
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func isTimestamp(number int64, sent time.Time) bool {
	const year = 365 * 24 * 60 * 60
	for _, perSecond := range []int64{1, 1e3, 1e6, 1e9} {
		if off := number/perSecond - sent.Unix(); -year < off && off < year {
			return true
		}
	}
	return false
}

func hasDashedDate(key string) bool {
	i := strings.IndexFunc(key, isDigit)
	return i >= 0 && len(key) > i+7 && key[i+4] == '-' && key[i+7] == '-'
}

func counts(previous, next string) bool {
	label, number, isNumbered := splitNumber(next)
	if !isNumbered {
		return false
	}
	previousLabel, previousNumber, wasNumbered := splitNumber(previous)
	return wasNumbered && label == previousLabel && number == previousNumber+1
}
