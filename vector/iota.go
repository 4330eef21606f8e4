package vector

import (
	"sync"
	"unsafe"
	"weak"

	"accel/memory"
)

// shortIota is long enough for the rows of any batch, and for the list elements of most batches.
var shortIota = countTo(16 * MaxRows)

// longIota caches the latest list that was longer than shortIota. The pointer is weak, so that the garbage collector
// frees the list once nobody uses it.
var longIota struct {
	sync.Mutex
	first weak.Pointer[int32]
	n     int
}

// Iota returns the list 0, 1, ... n-1, which selects all of n rows. The list is shared and read-only.
func Iota(n int) []int32 {
	if n <= len(shortIota) {
		return shortIota[:n:n]
	}
	return longIotaOf(n)
}

func longIotaOf(n int) []int32 {
	longIota.Lock()
	defer longIota.Unlock()
	if first := longIota.first.Value(); first != nil && n <= longIota.n {
		return unsafe.Slice(first, n)
	}
	numbers := countTo(n + n/4)
	longIota.first, longIota.n = weak.Make(&numbers[0]), len(numbers)
	return numbers[:n:n]
}

func countTo(n int) []int32 {
	numbers := make([]int32, n, n+memory.Slack)
	for i := range numbers {
		numbers[i] = int32(i)
	}
	return numbers
}
