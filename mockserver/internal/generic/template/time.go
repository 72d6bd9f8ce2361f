package template

import (
	"encoding/json"
	"strconv"
	"time"

	"github.com/idemspec/idemspec/internal/schemas"
)

// timeRoles has the members that say when a thing was made or changed, by their folded names.
var timeRoles = func() map[string]role {
	roles := map[string]role{}
	for role, verbs := range map[role][]string{
		holdsCreation: {"created", "create", "creation", "inserted"},
		holdsUpdate:   {"updated", "update", "modified", "lastmodified", "lastupdated"},
	} {
		for _, verb := range verbs {
			for _, name := range []string{verb, verb + "at", verb + "on", verb + "time", verb + "date", "date" + verb} {
				roles[name] = role
			}
		}
	}
	return roles
}()

// NamesTime reports whether a member says when a thing was made or changed.
func NamesTime(name string) bool { return timeRoles[schemas.Folded(name)] != constant }

// A stamp appends a time as JSON.
type stamp func([]byte, time.Time) []byte

func inLayout(layout string) stamp {
	return func(out []byte, t time.Time) []byte {
		return append(t.UTC().AppendFormat(append(out, '"'), layout), '"')
	}
}

func inSeconds(out []byte, t time.Time) []byte { return strconv.AppendInt(out, t.Unix(), 10) }

func inMilliseconds(out []byte, t time.Time) []byte { return strconv.AppendInt(out, t.UnixMilli(), 10) }

var layouts = []string{
	time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04:05Z0700", time.DateTime, time.DateTime + "-07", time.DateOnly,
	time.RFC1123Z,
}

// stampFor returns the way in which a member writes times, or nil if it holds none.
func stampFor(member schemas.Part) stamp {
	var candidates []stamp
	switch value := member.Value.(type) {
	case nil:
		candidates = []stamp{inLayout(time.RFC3339), inSeconds, inLayout(time.DateOnly)}
	case json.Number:
		if candidates = []stamp{inSeconds}; len(value) > len("9999999999") {
			candidates = []stamp{inMilliseconds}
		}
	case string:
		for _, layout := range layouts {
			if _, err := time.Parse(layout, value); err == nil {
				candidates = append(candidates, inLayout(layout))
			}
		}
	}
	for _, candidate := range candidates {
		if trial, _ := schemas.ParseJSON(candidate(nil, time.Now())); member.Accepts(trial) {
			return candidate
		}
	}
	return nil
}

// Time returns a time as a member writes it, if that holds one.
func Time(member schemas.Part, t time.Time) (value any, ok bool) {
	if stamp := stampFor(member); stamp != nil {
		return schemas.ParseJSON(stamp(nil, t))
	}
	return nil, false
}
