package jsonbody_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/idemspec/idemspec/mockserver/internal/jsonbody"
)

// FuzzDecode holds Decode to two other readers: jsontext on what is valid, and encoding/json on what it means.
func FuzzDecode(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-2.5e3,"x\n\u00e9\ud83d\ude00",null,true,false,{}],"":[]}`, ` 9007199254740993 `, `"a\\"`, "\uFEFF{}",
		``, `{`, `{"a"}`, `{"a":}`, `{1:2}`, `{"a":1,}`, `[1,]`, `[}`, `{]`, `]`, `1 2`, `01`, `nul`, `tru`, `-`, `1.`, `.5`, `1e`, `1e+`, `-0.0E-0`, `[,1]`, `{,}`, `[1 2]`, `"a\`, `"\x"`, "\"a\nb\"", "1\x00",
		`"\ud800"`, "\"\xff\"",
		`{"a":1,"\u0061":2}`, `{"a":null,"a":null}`, strings.Repeat("[", 128) + strings.Repeat("]", 128),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := jsonbody.Decode(data)
		data = bytes.TrimPrefix(data, []byte("\uFEFF"))
		if bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > jsonbody.MaxDepth || len(data) > jsonbody.MaxValues {
			return
		}
		if valid := jsontext.Value(data).IsValid(); valid != (err == nil) {
			t.Fatalf("%q: valid is %v, but Decode says %v", data, valid, err)
		}
		var want any
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		if err == nil && (decoder.Decode(&want) != nil || !reflect.DeepEqual(got, want)) {
			t.Fatalf("%q: got %#v, want %#v", data, got, want)
		}
	})
}
