package aggregates

import (
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSmallGroupsAndValuesHashApart(t *testing.T) {
	const n = 300
	hashes := map[uint32]bool{}
	for group := range int32(n) {
		for value := range uint32(n) {
			hashes[distinctHash(group, binary.LittleEndian.AppendUint32(nil, value))] = true
		}
	}
	require.Greater(t, len(hashes), n*n*99/100)
}
