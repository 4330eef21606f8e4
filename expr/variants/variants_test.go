package variants

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"strings"
	"testing"

	"accel/expr"
	"accel/memory"
	"accel/parquet/shredding"
	"accel/vector"
	"accel/vector/variant"
)

var documents = []string{
	`{"b": 1, "a": "x"}`, `[1, -129, 70000, 3000000000, 1.50, 0.0000000001, -1e2, null, true, false]`, `"\u00e9\n"`,
	`{"a": {"b": [{"c": 1}, {"c": 2.5, "d": []}, 3]}, "e": 12345678901234567890123}`, `{"a": {}, "": [[]]}`,
}

func newMemory(t testing.TB) *memory.Consumer {
	account := memory.NewAccount(memory.NewLimit(1 << 30))
	t.Cleanup(account.Close)
	return account.NewConsumer("test", nil)
}

// column returns a VARIANT vector of the documents that parse.
func column(mem *memory.Consumer, documents ...string) *vector.Vector {
	out := vector.NewBuilder(mem, vector.Variant.Type())
	var p parser
	for _, document := range documents {
		p.parse([]byte(document))
		if v, _ := p.Result(); v != nil {
			p.Store(out, out.Extend(1))
		}
	}
	return &out.Vector
}

// meaning decodes JSON so that numbers of the same value are equal. A number with an exponent is a double.
func meaning(text []byte) (any, error) {
	var normalize func(any) any
	normalize = func(value any) any {
		switch x := value.(type) {
		case json.Number:
			float, _ := x.Float64()
			return big.NewFloat(float+0).Text('g', 15)
		case []any:
			for i := range x {
				x[i] = normalize(x[i])
			}
		case map[string]any:
			for key := range x {
				x[key] = normalize(x[key])
			}
		}
		return value
	}
	var value any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(&value)
	return normalize(value), err
}

func TestParseGivesTheBytesOfTheSpecification(t *testing.T) {
	value, metadata := column(newMemory(t), documents[0]).Children[0], "0102000102"+"6261"
	got := hex.EncodeToString(variant.BytesAt(value, 0))
	if want := "0202" + "0100" + "020004" + "0c01" + "0578"; got != want {
		t.Errorf("the value is %s, not %s", got, want)
	}
	if got := hex.EncodeToString(variant.BytesAt(column(newMemory(t), documents[0]).Children[1], 0)); got != metadata {
		t.Errorf("the metadata is %s, not %s", got, metadata)
	}
}

func TestParseLeavesToSpark(t *testing.T) {
	for _, document := range []string{
		``, `{"a": 1, "a": 2}`, `1 2`, `[1,]`, `{"a" 1}`, `01`, `1.`, `-`, `1e999`,
		`"\ud83d"`, "\"\xff\"", "\"\n\"", `tru`,
		strings.Repeat("[", variant.MaxDepth+1) + strings.Repeat("]", variant.MaxDepth+1),
		"[" + strings.Repeat("1e0,", variant.MaxBytes/9) + "1]",
	} {
		if column(newMemory(t), document).Len != 0 {
			t.Errorf("%.40q was parsed", document)
		}
	}
}

// FuzzParse checks that only valid JSON parses, that it prints with the same meaning, and that its bytes do not depend
// on the document before it, whose keys the parser takes as a guess.
func FuzzParse(f *testing.F) {
	for i, document := range documents {
		f.Add(document, documents[(i+1)%len(documents)])
	}
	f.Fuzz(func(t *testing.T, document, before string) {
		var fresh, used parser
		fresh.parse([]byte(document))
		used.parse([]byte(before))
		used.Result()
		used.parse([]byte(document))
		v, keys := fresh.Result()
		if again, sameKeys := used.Result(); !bytes.Equal(v, again) || !bytes.Equal(keys, sameKeys) {
			t.Fatalf("%x and %x became %x and %x", v, keys, again, sameKeys)
		}
		if v == nil {
			return
		}
		metadata, _ := variant.MetadataOf(keys)
		text, sure := new(printer).json(variant.ValueOf(v), &metadata)
		want, _ := meaning([]byte(document))
		if got, _ := meaning(text); !json.Valid([]byte(document)) || sure && !reflect.DeepEqual(got, want) {
			t.Fatalf("printed as %s", text)
		}
	})
}

var resultTypes = []vector.Type{
	vector.Variant.Type(), vector.String.Type(), vector.Int16.Type(), vector.Timestamp.Type(),
	vector.DecimalOf(20, 2), vector.ListOf(vector.Variant.Type()),
	vector.MapOf(vector.String.Type(), vector.ListOf(vector.Float64.Type())),
	{Kind: vector.Struct, Names: []string{"a"}, Children: []vector.Type{vector.String.Type()}},
}

var paths = []variant.Path{
	{}, {{Key: "a", Index: -1}}, {{Index: 1}}, {{Key: "a", Index: -1}, {Key: "b", Index: -1}, {}},
}

// read returns each extraction from a group as text, or an empty string if it is left to Spark.
func read(t *testing.T, mem *memory.Consumer, g shredding.Group) (all []string) {
	for _, path := range paths {
		for _, result := range resultTypes {
			r, err := NewReader(&expr.Compiler{Memory: mem}, Extraction{Path: path, Type: result})
			if err != nil {
				t.Fatal(err)
			}
			text := ""
			if v, err := r.Read(g); err == nil && !result.Holds(vector.Variant) && result.Kind != vector.Map {
				text = fmt.Sprint(v.Value(0))
			}
			all = append(all, text)
		}
	}
	return all
}

// FuzzStored gives arbitrary bytes to all that reads a VARIANT. None of it may panic or run for long, and a value must
// give the same answers shredded as it does unshredded.
func FuzzStored(f *testing.F) {
	seeds := column(newMemory(f), documents...)
	for row := range seeds.Len {
		value, metadata := variant.BytesAt(seeds.Children[0], row), variant.BytesAt(seeds.Children[1], row)
		f.Add(bytes.Clone(value), bytes.Clone(metadata))
	}
	f.Fuzz(func(t *testing.T, value, metadata []byte) {
		mem := newMemory(t)
		v := vector.NewBuilder(mem, vector.Variant.Type())
		v.AppendValue([]any{string(value), string(metadata)})
		member := vector.StructOf(vector.Int32.Type(), vector.String.Type(), v.Type)
		explode(vector.NewBuilder(mem, member), &v.Vector, 0)

		stored := v.Vector
		stored.Type.Kind, stored.Type.Names = vector.Struct, []string{"value", "metadata"}
		plain, _ := shredding.SchemaOf(stored.Type)
		want := read(t, mem, shredding.Group{Schema: plain, Vector: &stored})

		var inference shredding.Inference
		columns := 300
		if inference.Add(&v.Vector, vector.Iota(1), 50) != nil {
			return
		}
		schema, err := inference.Schema(&columns)
		if err != nil {
			t.Fatal(err)
		}
		shredded, err := shredding.NewShredder(schema, mem).Shred(&v.Vector)
		if err != nil {
			return
		}
		// Boxing makes the groups inside a null null too, as they are when a file has been read.
		reread := vector.NewBuilder(mem, schema.Type)
		reread.AppendValue(shredded.Value(0))
		for i, got := range read(t, mem, shredding.Group{Schema: schema, Vector: &reread.Vector}) {
			if got != "" && want[i] != "" && got != want[i] {
				t.Errorf("extraction %d gives %s, and %s when shredded as %s", i, want[i], got, schema.Type)
			}
		}
	})
}

func TestOverlappingItemsAreMalformed(t *testing.T) {
	// Each array has two elements that both start at the next array.
	value := []byte{0}
	for range 40 {
		value = append([]byte{3, 2, 0, 0, byte(len(value))}, value...)
	}
	metadata, _ := variant.MetadataOf([]byte{1, 0, 0})
	if _, ok := new(printer).json(variant.ValueOf(value), &metadata); ok || variant.ValueOf(value) == nil {
		t.Error("the elements must be refused, and not the array itself")
	}
}

func TestAScanNeedsOnlyTheColumnsOfItsPaths(t *testing.T) {
	var inference shredding.Inference
	columns := 300
	if err := inference.Add(column(newMemory(t), `{"a": {"b": [1]}, "c": "x"}`), vector.Iota(1), 50); err != nil {
		t.Fatal(err)
	}
	schema, _ := inference.Schema(&columns)
	for text, want := range map[string]string{
		`["c"]`:         "struct<binary, struct<struct<binary, string>>>",
		`["other"]`:     "struct<binary, binary>",
		`["a", "b", 0]`: "struct<binary, struct<struct<struct<struct<array<struct<binary, bigint>>>>>>>",
	} {
		path, _ := variant.ParsePath(text)
		if got, _ := schema.Pruned([]variant.Path{path}); got.Type.String() != want {
			t.Errorf("%s needs %s, not %s", text, got.Type, want)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	document := []byte(`{"id":123456,"type":"purchase","at":"2024-05-06T07:08:09Z","user":{"id":98765,"country":"DE",` +
		`"premium":true},"amount":129.95,"tags":["a","bc"],"items":[{"sku":"A-100","n":2},{"sku":"B-200","n":1}]}`)
	var p parser
	b.SetBytes(int64(len(document)))
	for b.Loop() {
		p.parse(document)
		p.Result()
	}
}
