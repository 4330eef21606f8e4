package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// heapLimit is a soft limit on Go's own heap. That heap holds plans and messages, while batches live in the buffer
// pool.
const heapLimit = 128 << 20

// tuneGC makes the garbage collector run seldom while the heap is small, unless the user has configured the collector.
func tuneGC() {
	if os.Getenv("GOMEMLIMIT") == "" && os.Getenv("GOGC") == "" {
		debug.SetGCPercent(800)
		followLiveHeap(struct{}{})
	}
}

// followLiveHeap sets the heap limit from the size of the live heap, and arranges to run again after the next
// collection. A fixed limit would not do: sixteen tasks of 2,000 columns keep more than heapLimit alive, and the
// collector would then run continuously.
func followLiveHeap(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetMemoryLimit(max(heapLimit, int64(live[0].Value.Uint64())*3/2+heapLimit/4))
	runtime.AddCleanup(new([64]byte), followLiveHeap, struct{}{})
}
