package config

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// A Field is one setting, as its tags describe it.
type Field struct {
	Group string
	// Key is its name in the file. Flag is empty if only a file can hold it.
	Key, Flag, Shorthand string
	Arg, Help            string
	// PerOperation is set if each operation of a file may have its own.
	PerOperation bool

	// repeated is set if the flag belongs in the command that repeats a check.
	repeated bool
	value    reflect.Value
}

// Fields lists every setting.
func Fields() []Field {
	fields := fieldsOf(&Settings{})
	for i := range fieldsOf(&Operation{}) { // these come first
		fields[i].PerOperation = true
	}
	return fields
}

var wordStart = regexp.MustCompile(`[A-Z]`)

// fieldsOf lists the settings in a struct, each bound to its value.
func fieldsOf[T any](settings *T) []Field { return fieldsIn(reflect.ValueOf(settings).Elem(), "") }

func fieldsIn(group reflect.Value, groupName string) []Field {
	var fields []Field
	for field, value := range group.Fields() {
		key := field.Tag.Get("yaml")
		if key == ",inline" {
			fields = append(fields, fieldsIn(value, cmp.Or(field.Tag.Get("group"), groupName))...)
			continue
		}
		dashed := strings.ToLower(wordStart.ReplaceAllString(key, "-$0"))
		flag, shorthand, _ := strings.Cut(cmp.Or(field.Tag.Get("flag"), dashed), ",")
		fields = append(fields, Field{
			Group: groupName, Key: key, Flag: strings.Trim(flag, "-"), Shorthand: shorthand,
			Arg: field.Tag.Get("arg"), Help: field.Tag.Get("help"),
			repeated: field.Tag.Get("again") != "-", value: value,
		})
	}
	return fields
}

func fieldNamed(fields []Field, key string) Field {
	return fields[slices.IndexFunc(fields, func(field Field) bool { return field.Key == key })]
}

// overlay returns base with the stated settings of top. Headers and parameters are merged by name.
func overlay[T any](base, top T, stated func(Field) bool) T {
	beneath := fieldsOf(&base)
	for i, field := range fieldsOf(&top) {
		if !stated(field) {
			continue
		}
		switch target := beneath[i].value.Addr().Interface().(type) {
		case *Headers:
			*target = merged(*target, field.value.Interface().(Headers))
		case *Params:
			*target = merged(*target, field.value.Interface().(Params))
		default:
			beneath[i].value.Set(field.value)
		}
	}
	return base
}

// Type returns the Go type of the setting.
func (f Field) Type() reflect.Type { return f.value.Type() }
