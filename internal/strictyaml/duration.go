package strictyaml

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var leadingDays = regexp.MustCompile(`^(\d{1,4})d(.*)$`)

// ParseDuration reads a duration that is not negative. Beside Go's units it knows days: "7d", "1d12h".
func ParseDuration(text string) (time.Duration, error) {
	rest, days := strings.ToLower(strings.ReplaceAll(text, " ", "")), 0
	if parts := leadingDays.FindStringSubmatch(rest); parts != nil {
		days, _ = strconv.Atoi(parts[1]) // the pattern admits only digits
		rest = "0s" + parts[2]
	}
	duration, err := time.ParseDuration(rest)
	duration += time.Duration(days) * 24 * time.Hour
	if err != nil || duration < 0 {
		return 0, fmt.Errorf("%q is no duration: write one with its unit, such as 500ms, 30s, 24h or 7d", text)
	}
	return duration, nil
}
