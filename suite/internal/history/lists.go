package history

// HowMany returns how many items a condition holds for.
func HowMany[T any](items []T, holds func(T) bool) (n int) {
	for _, item := range items {
		if holds(item) {
			n++
		}
	}
	return n
}

// Where returns the items that a condition holds for.
func Where[T any](items []T, holds func(T) bool) (found []T) {
	for _, item := range items {
		if holds(item) {
			found = append(found, item)
		}
	}
	return found
}

// Unique returns the items without their repeats.
func Unique[T comparable](items []T) (kept []T) {
	seen := map[T]bool{}
	for _, item := range items {
		if !seen[item] {
			seen[item], kept = true, append(kept, item)
		}
	}
	return kept
}
