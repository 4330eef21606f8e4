package csv_test

import (
	standard "encoding/csv"
	"maps"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/expr/csv"
	"accel/expr/record"
	"accel/expr/record/recordtest"
	"accel/substrait"
	"accel/vector"
)

func call(more map[string]string, types ...vector.Type) *substrait.Call {
	options := map[string]string{
		"separator": "44", "quote": "34", "escape": "34", "most_bytes": "1000", "most_fields": "100", "timezone": "UTC",
		"null_value": "NULL", "nan_value": "NaN", "positive_inf": "Inf", "negative_inf": "-Inf",
	}
	maps.Copy(options, more)
	return &substrait.Call{Typ: vector.StructOf(types...), Options: options}
}

// FuzzDecoder checks that the decoder survives any text under any options. Under the options of RFC 4180, it also
// checks the fields of each decoded line against Go's own parser.
func FuzzDecoder(f *testing.F) {
	f.Add("a,\"b \"\"c\"\", d\",e\n1,\"\",2024-01-31\n\"x\"y,z\n \" a\\\" ,\n#,\n\xff\n\"open", uint8(0))
	f.Add("1 , \"a\\\\\", 2024-01-31 10:00:00,\"\"\n\x00,\x00", uint8(0b110111))
	text := vector.String.Type()
	f.Fuzz(func(t *testing.T, lines string, flags uint8) {
		mem, bit := recordtest.Memory(t), func(n int) string { return strconv.FormatBool(flags>>n&1 == 1) }
		varied := call(map[string]string{
			"positions": "0 2 -1 3", "trims_left": bit(0), "trims_right": bit(1), "multi_line": bit(2),
			"escape": []string{"34", "92", "0", "39"}[flags>>3&3], "quote": []string{"34", "0"}[flags>>7],
		}, vector.DecimalOf(20, 2), vector.Timestamp.Type(), text, vector.Float64.Type())
		decoder, err := csv.NewDecoder(varied, mem)
		require.NoError(t, err)
		recordtest.Decode(mem, decoder, varied.Typ, []byte(lines))
		recordtest.Decode(mem, csv.NewExamples(varied, mem), varied.Typ, []byte(lines))

		plain := call(map[string]string{"positions": "0 1 2", "width": "3"}, text, text, text)
		decoder, err = csv.NewDecoder(plain, mem)
		require.NoError(t, err)
		_, rows := recordtest.Decode(mem, decoder, plain.Typ, []byte(lines))
		for i, line := range strings.Split(lines, "\n") {
			if rows[i] == nil {
				continue
			}
			reader := standard.NewReader(strings.NewReader(line))
			reader.LazyQuotes = true
			want, err := reader.Read()
			require.NoError(t, err)
			require.Len(t, want, 3)
			for j, got := range rows[i].([]any) {
				require.True(t, got == want[j] || got == nil && (want[j] == "" || want[j] == "NULL"), "%q", line)
			}
		}
	})
}

func TestExamplesKeepTwoLinesOfEachClass(t *testing.T) {
	mem, options := recordtest.Memory(t), call(nil)
	const lines = "id,day\n1,2024-01-01\n2,2024-01-02\n3,2024-01-03\n4.5,\n5,2024-01-04\nx,NULL\n1e3,2024-01-05\n6,2024"
	verdicts, _ := recordtest.Decode(mem, csv.NewExamples(options, mem), options.Typ, []byte(lines))
	const keep, skip = record.Decoded, record.Skipped
	require.Equal(t, []record.Verdict{keep, keep, keep, skip, keep, skip, keep, skip, keep}, verdicts)
}
