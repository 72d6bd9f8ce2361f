package main

import (
	"fmt"
	"strings"
)

// A violation is a way in which a key can go wrong.
type violation struct {
	name  string
	shows func(*key) bool
}

var violations = []violation{
	{"charged twice", func(k *key) bool { return k.charges > 1 }},
	{"never charged", func(k *key) bool { return k.answered && k.charges == 0 }},
	{"result lost", func(k *key) bool { return len(k.results) > 1 || k.answered && !k.replays }},
	{"stuck", func(k *key) bool { return !k.answered }},
	{"strange status", func(k *key) bool { return len(k.strange) > 0 }},
}

type verdict struct {
	kills, keys, requests, cut int
	// violated lists the keys that went wrong, by the name of the violation.
	violated map[string][]*key
}

func judge(keys []*key, kills int) *verdict {
	v := &verdict{kills: kills, keys: len(keys), violated: map[string][]*key{}}
	for _, k := range keys {
		v.requests += k.requests
		if k.cut {
			v.cut++
		}
		for _, violation := range violations {
			if violation.shows(k) {
				v.violated[violation.name] = append(v.violated[violation.name], k)
			}
		}
	}
	return v
}

// Kills that interrupted nothing prove nothing.
func (v *verdict) passed() bool { return len(v.violated) == 0 && v.cut > 0 }

func (v *verdict) String() string {
	var text strings.Builder
	word := "FAIL"
	if v.passed() {
		word = "pass"
	}
	fmt.Fprintf(&text, "%s: %d kills, %d keys, %d requests, %d keys cut off in flight\n",
		word, v.kills, v.keys, v.requests, v.cut)
	for _, violation := range violations {
		keys := v.violated[violation.name]
		fmt.Fprintf(&text, "  %-15s%5d", violation.name, len(keys))
		if len(keys) > 0 {
			k := keys[0]
			fmt.Fprintf(&text, "  such as %s on %s: %d results, %d charges, strange statuses %v",
				k.name, k.api.path, len(k.results), k.charges, k.strange)
		}
		text.WriteString("\n")
	}
	return text.String()
}
