package table

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/vector/vectortest"
)

func TestValuesOfEveryTypeRoundTrip(t *testing.T) {
	rows := vectortest.RandomRows(rand.New(rand.NewPCG(1, 2)), vectortest.Types, 200)
	var written Table
	for i, typ := range vectortest.Types {
		written = append(written, Column{Type: typ, Values: vectortest.Column(rows, i)})
	}
	read, err := Parse((&File{Spark: "4", Tables: []Table{written}}).String())
	require.NoError(t, err)
	mem := vectortest.Memory(t)
	for i, column := range read.Tables[0] {
		require.True(t, column.Type.Equal(written[i].Type))
		built := vectortest.Flat(mem, column.Type, column.Values...)
		wanted := vectortest.Flat(mem, column.Type, written[i].Values...)
		for row := range rows {
			require.Equal(t, vectortest.Print([][]any{{wanted.Value(row)}}),
				vectortest.Print([][]any{{built.Value(row)}}))
		}
	}
}

func TestBadTextIsRefusedWithItsLine(t *testing.T) {
	const start = "version 1\ntable\n#0 int = 1\n"
	for text, want := range map[string]string{
		"version 2":                        `line 1 is not "version 1"`,
		"version 1\n#0 int = 1":            `line 2: expected a table's next column, not "#0"`,
		start + "#1 tinyint = 128":         `line 4: expected an integer in range, not "128"`,
		start + "#1 int = 1 2":             `line 4: expected as many rows as column #0 has, not "2"`,
		start + "#1 int f(#1) = 1":         `line 4: expected an earlier column, not "#1"`,
		start + "#1 array<int> = [1":       `line 4: expected "]", not ""`,
		start + "#1 array<> = [1]":         `line 4: expected a whole type, not "array<>"`,
		start + "#1 decimal(3,1) = 1.25":   `line 4: expected a decimal(3,1), not "1.25"`,
		start + `#1 int f(mode="LAX") = 1`: `line 4: expected a mode, not "LAX"`,
	} {
		_, err := Parse(text)
		require.EqualError(t, err, want)
	}
}
