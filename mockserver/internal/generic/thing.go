package generic

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"
)

// A thing is what a collection holds.
type thing struct {
	notes
	// body is a JSON object with the members of all its views. A deleted thing has none.
	body []byte
	// collection is the name under which it is stored, or would be.
	collection string
	isStored   bool
	// hasKey is set if the body is known to have the key, which spares a search for it.
	hasKey bool
	// isExample is set if it is the document's, and so has no parent of its own.
	isExample bool
}

// notes are what a thing's members do not say.
type notes struct {
	Version int `json:"version"`
	// Key is what paths call it.
	Key     string   `json:"key"`
	Parents []parent `json:"parents,omitempty"`
	// Own has the members that hold an object of the request's, where others refer to a thing.
	Own     []string `json:"own,omitempty"`
	Deleted bool     `json:"deleted,omitempty"`
	// Assumed is set if it exists only because someone asked for its id.
	Assumed bool `json:"assumed,omitempty"`
}

// A parent is a thing beneath which another one is reached.
type parent struct {
	Noun string `json:"noun"`
	Key  string `json:"key"`
}

// encode returns a thing as it is stored: its body, or else an array of its notes and any body. Stores outlive
// releases, so each must read what the earlier ones wrote.
func (t thing) encode(keyName string) []byte {
	if !t.Deleted && !t.Assumed && len(t.Parents)+len(t.Own) == 0 && (t.hasKey || t.Key == keyIn(t.body, keyName)) {
		return t.body
	}
	t.Version = 1
	text, _ := json.Marshal(t.notes) // strings and numbers have an encoding
	if t.Deleted {
		return asArray([][]byte{text})
	}
	return asArray([][]byte{text, t.body})
}

func decodeThing(stored []byte, collection, keyName string) thing {
	t := thing{body: stored, collection: collection, isStored: true}
	if !bytes.HasPrefix(stored, []byte("[")) {
		t.Key = keyIn(stored, keyName)
		return t
	}
	_ = json.Unmarshal([]byte(gjson.GetBytes(stored, "0").Raw), &t.notes) // encode wrote them
	t.body = []byte(gjson.GetBytes(stored, "1").Raw)
	return t
}

// keyIn returns a member that names something: a scalar, or an object with an id. It is empty if there is none.
func keyIn(body []byte, name string) string {
	if name == "" {
		return ""
	}
	value := gjson.GetBytes(body, gjson.Escape(name))
	if value.IsObject() {
		value = value.Get("id")
	}
	return value.String()
}

// withParents returns a thing that is also reached beneath these.
func (t thing) withParents(parents ...parent) thing {
	for _, p := range parents {
		if !slices.Contains(t.Parents, p) {
			t.Parents = append(slices.Clip(t.Parents), p)
		}
	}
	return t
}

// overlay returns the things that were there at the start, as they are now, and then those that were created since.
func overlay(starting, stored []thing) []thing {
	all, places := make([]thing, 0, len(starting)+len(stored)), make(map[string]int, len(starting))
	for _, t := range starting {
		if i, repeats := places[t.Key]; repeats {
			all[i] = all[i].withParents(t.Parents...)
		} else {
			places[t.Key], all = len(all), append(all, t)
		}
	}
	for _, t := range stored {
		if i, replaces := places[t.Key]; replaces {
			all[i] = t.withParents(all[i].Parents...)
		} else {
			all = append(all, t)
		}
	}
	return all
}
