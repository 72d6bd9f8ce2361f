package schemas_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/invopop/jsonschema"
	"go.yaml.in/yaml/v3"

	"github.com/idemspec/idemspec/internal/cli/config"
	"github.com/idemspec/idemspec/internal/strictyaml"
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite"
)

type schema = jsonschema.Schema

func typed(name string) *schema { return &schema{Type: name} }

func anyOf(choices ...*schema) *schema { return &schema{AnyOf: choices} }

func oneOrMany(item *schema) *schema { return anyOf(item, &schema{Type: "array", Items: item}) }

func enum[T ~string](values ...T) *schema {
	s := typed("string")
	for _, value := range values {
		s.Enum = append(s.Enum, value)
	}
	return s
}

func closedObject() *schema {
	return &schema{Type: "object", Properties: jsonschema.NewProperties(), AdditionalProperties: jsonschema.FalseSchema}
}

// reportSchema stays open to new members, which a later release may add without a new version.
func reportSchema() *schema {
	reflector := jsonschema.Reflector{Anonymous: true, ExpandedStruct: true, AllowAdditionalProperties: true,
		Mapper: func(t reflect.Type) *schema {
			return map[reflect.Type]*schema{
				reflect.TypeFor[suite.Status]():  enum(suite.Pass, suite.Fail, suite.Warn, suite.Skip, suite.Inconclusive),
				reflect.TypeFor[suite.Verdict](): enum(suite.Passed, suite.Failed, suite.Undecided, suite.Interrupted),
				reflect.TypeFor[spec.Level]():    enum(spec.Required, spec.Advisory),
			}[t]
		}}
	s := reflector.Reflect(&suite.Report{})
	s.Title = "The JSON report of idemspec check"
	s.Properties.Value("schema_version").Const = suite.SchemaVersion
	return s
}

func configSchema() *schema {
	root, operation := closedObject(), closedObject()
	root.Version, root.Title = jsonschema.Version, config.DefaultFile
	root.Definitions = jsonschema.Definitions{"contract": contractSchema(), "operation": operation}
	root.Properties.Set("version", &schema{Const: 1, Description: "the version of this format"})
	for _, field := range config.Fields() {
		property := settingSchema(field.Type())
		property.Description = field.Help
		if field.PerOperation {
			operation.Properties.Set(field.Key, property)
			property = &schema{Ref: "#/$defs/operation/properties/" + field.Key}
		}
		root.Properties.Set(field.Key, property)
	}
	root.Properties.Set("operations", &schema{
		Type: "array", Items: &schema{Ref: "#/$defs/operation"}, MinItems: new(uint64(1)),
		Description: "several operations, each starting from the settings at the top",
	})
	return root
}

func settingSchema(t reflect.Type) *schema {
	orVariable := func(name string) *schema { return anyOf(typed(name), &schema{Type: "string", Pattern: `\$\{`}) }
	switch t {
	case reflect.TypeFor[yaml.Node]():
		return &schema{Ref: "#/$defs/contract"}
	case reflect.TypeFor[config.Body]():
		return anyOf(typed("string"), typed("object"), typed("array"))
	case reflect.TypeFor[config.Headers](), reflect.TypeFor[config.Params](), reflect.TypeFor[config.Form](),
		reflect.TypeFor[config.Steps]():
		return oneOrMany(anyOf(typed("string"), typed("object")))
	case reflect.TypeFor[[]string](), reflect.TypeFor[config.Texts](), reflect.TypeFor[config.Commands]():
		return oneOrMany(typed("string"))
	case reflect.TypeFor[bool]():
		return orVariable("boolean")
	case reflect.TypeFor[int](), reflect.TypeFor[int64]():
		return orVariable("integer")
	case reflect.TypeFor[float64]():
		return orVariable("number")
	}
	return typed("string")
}

func contractSchema() *schema {
	reflector := jsonschema.Reflector{Anonymous: true, DoNotReference: true, FieldNameTag: "yaml",
		Mapper: func(t reflect.Type) *schema {
			if choices, isEnum := reflect.TypeAssert[strictyaml.Enum](reflect.Zero(t)); isEnum {
				return enum(choices.Choices()...)
			}
			return map[reflect.Type]*schema{
				reflect.TypeFor[time.Duration](): typed("string"),
				reflect.TypeFor[[]string]():      oneOrMany(typed("string")),
				reflect.TypeFor[[]spec.Probe]():  oneOrMany(enum(spec.Probe("").Choices()...)),
				reflect.TypeFor[[]int]():         oneOrMany(typed("integer")),
			}[t]
		}}
	s := reflector.Reflect(&spec.Contract{})
	s.Version = ""
	return s
}

func asJSON(s *schema) (string, error) {
	text, err := json.MarshalIndent(s, "", "  ")
	return string(text) + "\n", err
}

// settingsReference returns the tables of docs/configuration.md.
func settingsReference() string {
	var page strings.Builder
	cell := strings.NewReplacer("|", `\|`).Replace
	group := ""
	for _, field := range config.Fields() {
		if field.Group != group {
			group = field.Group
			fmt.Fprintf(&page, "\n### %s\n\n| In the file | Flag | Meaning |\n|---|---|---|\n", group)
		}
		flag := ""
		if field.Flag != "" {
			flag = "`" + strings.TrimSpace("--"+field.Flag+" "+field.Arg) + "`"
		}
		if field.Shorthand != "" {
			flag = "`-" + field.Shorthand + "`, " + flag
		}
		fmt.Fprintf(&page, "| `%s` | %s | %s |\n", field.Key, cell(flag), cell(field.Help))
	}
	return page.String()
}
