package json_test

import (
	standard "encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/expr/json"
	"accel/expr/record"
	"accel/expr/record/recordtest"
	"accel/substrait"
	"accel/vector"
)

// FuzzDecoder checks the rows of the lines that are decoded against Go's own parser.
func FuzzDecoder(f *testing.F) {
	f.Add(`{"a":"x\u00e9\n","b":[1.5,null],"c":{"d":"2024-01-31"}}` + "\n \n[{}]\n" + `{"z":{},"a": {"k": 1}} x`)
	call := &substrait.Call{
		Typ: vector.StructOf(
			vector.String.Type(), vector.ListOf(vector.Float64.Type()), vector.StructOf(vector.Date.Type())),
		Options: map[string]string{"names": `["a","b","c","d"]`, "corrupt_column": "-1", "exact_strings": "true"},
	}
	f.Fuzz(func(t *testing.T, lines string) {
		decoder, err := json.NewDecoder(call)
		require.NoError(t, err)
		mem := recordtest.Memory(t)
		recordtest.Decode(mem, json.NewExamples(), call.Typ, []byte(lines))
		_, rows := recordtest.Decode(mem, decoder, call.Typ, []byte(lines))
		for i, line := range strings.Split(lines, "\n") {
			if rows[i] == nil {
				continue
			}
			var members map[string]standard.RawMessage
			require.NoError(t, standard.NewDecoder(strings.NewReader(line)).Decode(&members))
			var a, b any
			if raw := string(members["a"]); raw == "" || raw == "null" || raw[0] == '"' {
				_ = standard.Unmarshal(members["a"], &a)
			} else {
				a = raw
			}
			_ = standard.Unmarshal(members["b"], &b)
			require.Equal(t, []any{a, b}, rows[i].([]any)[:2])
		}
	})
}

func TestExamplesKeepTheLinesThatShowSomethingNew(t *testing.T) {
	const lines = `{"a":1,"b":[{"c":""}]}
		{"b":[],"a":2}
		{"a":2.5, broken
		{"a":2.5}
		{"a":3.5,"b":[{"c":null}]}
		{"a":1,"a":1}
		{"a":99999999999999999999}`
	verdicts, _ := recordtest.Decode(recordtest.Memory(t), json.NewExamples(), vector.StructOf(), []byte(lines))
	const keep, skip = record.Decoded, record.Skipped
	require.Equal(t, []record.Verdict{keep, skip, keep, keep, skip, keep, keep}, verdicts)
}
