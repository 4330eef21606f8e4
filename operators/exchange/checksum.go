package exchange

import (
	"math/bits"

	"accel/memory"
	"accel/vector"
	"accel/vector/murmur3"
)

// rowChecksum hashes each row together with its partition id, and returns the sum of the hashes. The sum does not
// depend on the order of the rows or on how they are batched. Two attempts at a task therefore get the same total if
// they send the same rows to the same partitions. Spark's RowBasedChecksum serves the same purpose.
func rowChecksum(mem *memory.Consumer, columns []*vector.Vector, rows []int32, partitions []uint32) (sum int64) {
	hashes := memory.Make[uint32](mem, len(rows))
	defer memory.Free(mem, hashes)
	copy(hashes, partitions)
	for _, column := range columns {
		// Murmur3 ignores a null, so (1, NULL) and (NULL, 1) would hash alike. Changing the hash before each
		// column tells them apart.
		for i, hash := range hashes {
			hashes[i] = bits.RotateLeft32(hash, 5) + 1
		}
		murmur3.Update(hashes, column, rows)
	}
	for _, hash := range hashes {
		sum += int64(murmur3.Int32(0, hash))
	}
	return sum
}
