// Package functions links in every scalar and aggregate function. Import it for the side effect of registering them.
package functions

import (
	// Each family registers its functions.
	_ "accel/expr/aggregates/builtin"
	_ "accel/expr/arithmetic"
	_ "accel/expr/bloom"
	_ "accel/expr/cast"
	_ "accel/expr/collection"
	_ "accel/expr/comparison"
	_ "accel/expr/csv"
	_ "accel/expr/csvtext"
	_ "accel/expr/datetime"
	_ "accel/expr/hashes"
	_ "accel/expr/json"
	_ "accel/expr/logic"
	_ "accel/expr/maths"
	_ "accel/expr/tables"
	_ "accel/expr/text"
	_ "accel/expr/variants"
)
