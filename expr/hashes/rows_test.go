package hashes

import (
	"encoding/binary"
	"testing"

	"accel/expr/exprtest"
	"accel/vector"
)

func TestStringsHashAsInTheLibrary(t *testing.T) {
	text := []byte("Zoë's 40 bytes of text, no more or less")
	for n := range len(text) {
		if got, want := xxBytes(text[:n], 42), xxLibrary(text[:n], 42); got != want {
			t.Errorf("%d bytes hash to %x, want %x", n, got, want)
		}
	}
}

func TestWordsHashAsTheirBytes(t *testing.T) {
	types := []vector.Type{vector.Int32.Type(), vector.ListOf(vector.Int32.Type()), vector.Int64.Type()}
	exprtest.Case{
		Name: "xxhash64", Args: types, Result: types[2], Options: map[string]string{"seed": "-7"},
		Want: func(row []any) any {
			elements, _ := row[1].([]any)
			hash := int64(-7)
			for _, value := range append(append([]any{row[0]}, elements...), row[2]) {
				if value != nil {
					bytes, _ := binary.Append(nil, binary.LittleEndian, value)
					hash = int64(xxLibrary(bytes, uint64(hash)))
				}
			}
			return hash
		},
	}.Check(t)
}
