package strictyaml

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	fewNames       = 12
	longestCompare = 100
)

// Suggest words a hint for an unknown name: the nearest valid one, and all of them if they are few.
func Suggest(unknown string, valid []string) string {
	if len(valid) == 0 {
		return "nothing is valid here"
	}
	unknown = fold(unknown[:min(len(unknown), longestCompare)])
	nearest := slices.MinFunc(valid, func(a, b string) int {
		return levenshtein.ComputeDistance(unknown, fold(a)) - levenshtein.ComputeDistance(unknown, fold(b))
	})
	hint := fmt.Sprintf("did you mean %q?", nearest)
	if len(valid) > 1 && len(valid) <= fewNames {
		hint += " (valid: " + strings.Join(valid, ", ") + ")"
	}
	return hint
}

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
