package audit

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/idemspec/idemspec/mockserver/internal/observe/journal"
)

// countersUpTo is the number of digits below which a number is too short to be random.
const countersUpTo = 9

var (
	emailAddress = regexp.MustCompile(`[\w.+-](?:@|%40)[\w-]+\.[a-zA-Z]{2,}`)
	writtenTime  = regexp.MustCompile(`^[a-zA-Z_:.-]*\d{4}-\d\d-\d\d[T _-]\d\d[:.-]?\d\d[\d:.+-]*Z?$`)
)

func (a *Auditor) checkStrength(now *attempt, body []byte) {
	previous := a.lastKeyed
	if now.key == "" {
		return
	}
	a.lastKeyed = now
	switch flaw := flawOf(now.key, now.start); {
	case flaw != "":
		a.find(weakKey, now, now, "The key of %v %s.", now, flaw)
	case previous != nil && previous.caller == now.caller && counts(previous.key, now.key):
		a.find(weakKey, previous, now, "The keys of %v and %v count up.", previous, now)
	case holdsDigestOf(body, now.key):
		a.find(keyFromRequest, now, now, "The key of %v is a hash of its body.", now)
	}
}

// holdsDigestOf knows the usual hashes of the exact body, in hex. Others show when a second order is swallowed.
func holdsDigestOf(body []byte, key string) bool {
	const compared = 8 // bytes, as a key may hold only the start of a hash
	if len(key) < 2*compared || len(body) > journal.Searched || hasRandomUUID(key) {
		return false
	}
	byMD5, bySHA1, bySHA256 := md5.Sum(body), sha1.Sum(body), sha256.Sum256(body)
	return slices.ContainsFunc([][]byte{byMD5[:], bySHA1[:], bySHA256[:]}, func(digest []byte) bool {
		return strings.Contains(strings.ToLower(key), hex.EncodeToString(digest[:compared]))
	})
}

// mayComeFrom reports whether a part of a key is long enough for a hash, or is a word of the body.
func mayComeFrom(body []byte, key string) bool {
	const shortestHash, shortestWord = 10, 3
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !isDigit(r) }
	return !hasRandomUUID(key) && slices.ContainsFunc(strings.FieldsFunc(key, isSeparator), func(part string) bool {
		return len(part) >= shortestHash || len(part) >= shortestWord && bytes.Contains(body, []byte(part))
	})
}

// hasRandomUUID looks for the dashes and the version of a UUID v4 or v7.
func hasRandomUUID(key string) bool {
	for rest := key; len(rest) >= 36; rest = rest[1:] {
		if rest[8] == '-' && rest[13] == '-' && rest[18] == '-' && rest[23] == '-' && (rest[14] == '4' || rest[14] == '7') {
			return true
		}
	}
	return false
}

// flawOf runs for every new key, so a cheap test stands before each pattern.
func flawOf(key string, sent time.Time) string {
	label, number, isNumbered := splitNumber(key)
	switch _, isTime := unixTime(number, sent); {
	case isTime:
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

// unixTime reads a number as seconds, or a fraction of them, if that puts it within a year of a request.
func unixTime(number int64, sent time.Time) (seconds int64, isTime bool) {
	const year = 365 * 24 * 60 * 60
	for _, perSecond := range []int64{1, 1e3, 1e6, 1e9} {
		if off := number/perSecond - sent.Unix(); -year < off && off < year {
			return number / perSecond, true
		}
	}
	return 0, false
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
