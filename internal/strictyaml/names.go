package strictyaml

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	fewNames       = 12
	longestCompare = 100
)

// Suggest words a hint for an unknown name: the nearest valid one if it is near, and the valid ones if they are few
// or none is near.
func Suggest(unknown string, valid []string) string {
	if len(valid) == 0 {
		return "nothing is valid here"
	}
	list := strings.Join(valid[:min(len(valid), fewNames)], ", ")
	nearest, isNear := Nearest(unknown, valid)
	switch {
	case isNear && len(valid) > 1 && len(valid) <= fewNames:
		return fmt.Sprintf("did you mean %q? (valid: %s)", nearest, list)
	case isNear:
		return fmt.Sprintf("did you mean %q?", nearest)
	case len(valid) > fewNames:
		return fmt.Sprintf("valid: %s and %d more", list, len(valid)-fewNames)
	}
	return "valid: " + list
}

// Nearest returns the valid name that an unknown one was probably meant to be: one that differs in at most a third
// of its letters, or that contains it or is contained in it.
func Nearest(unknown string, valid []string) (nearest string, isNear bool) {
	const shortestPart = 4
	unknown = fold(unknown[:min(len(unknown), longestCompare)])
	least := math.MaxInt
	for _, name := range valid {
		folded := fold(name)
		distance := levenshtein.ComputeDistance(unknown, folded)
		isTypo := distance <= (max(len(unknown), len(folded))+1)/3 ||
			distance == 2 && sortedLetters(unknown) == sortedLetters(folded)
		isPart := min(len(unknown), len(folded)) >= shortestPart &&
			(strings.Contains(folded, unknown) || strings.Contains(unknown, folded))
		if (isTypo || isPart) && distance < least {
			nearest, least = name, distance
		}
	}
	return nearest, least < math.MaxInt
}

// sortedLetters is the same for two names in which letters were swapped.
func sortedLetters(name string) string { return string(slices.Sorted(slices.Values([]byte(name)))) }

// Paths lists the dotted path of every field of a struct type, nested ones included.
func Paths(structType reflect.Type) []string {
	var paths []string
	names, fields := fieldsOf(structType)
	for i, name := range names {
		paths = append(paths, name)
		if inner := structType.FieldByIndex(fields[i]).Type; inner.Kind() == reflect.Struct {
			for _, path := range Paths(inner) {
				paths = append(paths, name+"."+path)
			}
		}
	}
	return paths
}

// fieldsOf returns the YAML names of a struct's fields and their indexes, with inline structs spread out.
func fieldsOf(structType reflect.Type) (names []string, indexes [][]int) {
	for field := range structType.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		switch {
		case options == "inline":
			innerNames, innerIndexes := fieldsOf(field.Type)
			names = append(names, innerNames...)
			for _, index := range innerIndexes {
				indexes = append(indexes, slices.Concat(field.Index, index))
			}
		case name != "" && name != "-":
			names, indexes = append(names, name), append(indexes, field.Index)
		}
	}
	return names, indexes
}

var separators = strings.NewReplacer("-", "", "_", "")

// fold makes maxLength, max-length and MAX_LENGTH one name.
func fold(name string) string { return separators.Replace(strings.ToLower(strings.TrimSpace(name))) }

func indexOf(names []string, name string) int {
	folded := fold(name)
	return slices.IndexFunc(names, func(candidate string) bool { return fold(candidate) == folded })
}
