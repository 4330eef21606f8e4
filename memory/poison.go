package memory

import "accel/invariants"

// poison overwrites a buffer that returns to the pool, so that a use after free gives wrong answers in tests.
func poison(mapping []byte) {
	if !invariants.Enabled {
		return
	}
	for filled := copy(mapping, []byte{0xdb}); filled < len(mapping); {
		filled += copy(mapping[filled:], mapping[:filled])
	}
}
