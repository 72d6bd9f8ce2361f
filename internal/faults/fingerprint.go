package faults

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/store"
)

// comparing takes each fingerprint of an edited copy of the request.
func comparing(edit func(*seam.Request)) seed {
	return func(s *seam.Steps) {
		fingerprint := s.Fingerprint
		s.Fingerprint = func(r *seam.Request) store.Fingerprint {
			edited := *r
			edited.Files = slices.Clone(r.Files)
			edit(&edited)
			return fingerprint(&edited)
		}
	}
}

// alsoComparing adds something to each fingerprint.
func alsoComparing(extra func(*seam.Request) any) seed {
	return claiming(func(r *seam.Request, claim *store.Claim) {
		claim.Fingerprint = sha256.Sum256(fmt.Appendf(nil, "%x %v", claim.Fingerprint, extra(r)))
	})
}

// A misreading returns what is compared in place of a value. The name is that of its member, or "" for the body.
type misreading func(name string, value any) any

// omitted, from a misreading, leaves a member out.
type omitted struct{}

func misreadingValues(misread misreading) seed {
	return comparing(func(r *seam.Request) { r.Body = misread.apply("", r.Body) })
}

// misreadingEach misreads the values of one type.
func misreadingEach[T any](misread func(T) any) seed {
	return misreadingValues(func(_ string, value any) any {
		if typed, is := value.(T); is {
			return misread(typed)
		}
		return value
	})
}

func omitting(names ...string) seed {
	return misreadingValues(func(name string, value any) any {
		if slices.Contains(names, name) {
			return omitted{}
		}
		return value
	})
}

// apply returns a copy of a value, misread from the inside out.
func (misread misreading) apply(name string, value any) any {
	switch old := value.(type) {
	case map[string]any:
		members := make(map[string]any, len(old))
		for name, member := range old {
			if member = misread.apply(name, member); member != any(omitted{}) {
				members[name] = member
			}
		}
		value = members
	case []any:
		items := make([]any, len(old))
		for i, item := range old {
			items[i] = misread.apply(name, item)
		}
		value = items
	}
	return misread(name, value)
}
