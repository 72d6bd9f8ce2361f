package media_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/idemspec/idemspec/internal/media"
)

// FuzzReadJSON holds the reader to jsontext on what is valid, and to encoding/json on what it means.
func FuzzReadJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-2.5e3,"x\n\u00e9\ud83d\ude00",null,true,false,{}],"":[]}`, ` 9007199254740993 `, `"a\\"`, "\uFEFF{}",
		``, `{`, `{"a"}`, `{"a":}`, `{1:2}`, `{"a":1,}`, `[1,]`, `[}`, `{]`, `]`, `1 2`, `01`,
		`nul`, `tru`, `-`, `1.`, `.5`, `1e`, `1e+`, `-0.0E-0`, `[,1]`, `{,}`, `[1 2]`,
		`"a\`, `"\x"`, "\"a\nb\"", "1\x00",
		`"\ud800"`, "\"\xff\"",
		`{"a":1,"\u0061":2}`, `{"a":null,"a":null}`, strings.Repeat("[", 128) + strings.Repeat("]", 128),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		node, err := media.ReadJSON(data, media.JSONOptions{})
		got := node.Value()
		if valid := jsontext.Value(data).IsValid(); valid != (err == nil) {
			t.Fatalf("%q: valid is %v, but ReadJSON says %v", data, valid, err)
		}
		var want any
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		if err == nil && (decoder.Decode(&want) != nil || !reflect.DeepEqual(got, want)) {
			t.Fatalf("%q: got %#v, want %#v", data, got, want)
		}
	})
}

func BenchmarkDecodeJSON(b *testing.B) {
	body := []byte(`{"recipient":"Ada Lovelace","street":"1 Example Street","city":"London","postcode":"N1 9GU",
		"country":"GB","grams":1250,"value":19.99,"insured":true,"service":"express","note":"Leave it with a neighbour"}`)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := media.DecodeJSON(body); err != nil {
			b.Fatal(err)
		}
	}
}
