package substrait

// This file has the relations of a plan that runs on several cores. Only rewrite.Parallelize makes them.

// Parallelism says how a query may divide its work.
type Parallelism struct {
	// Workers is the most goroutines that run one part of the plan.
	Workers int
	// MorselBytes is the smallest part of a file that is worth giving to a worker.
	MorselBytes int64
}

// Gather outputs the rows of several workers, in no order. Each runs a copy of the plan Parallel, and yields a part of
// its rows. Serial is a plan that does the same work on one goroutine. Neither is listed in Inputs, because their
// operators are built only when they are needed.
type Gather struct {
	Node
	Parallelism
	Parallel, Serial Rel
}

// OneWorker outputs all of its input in the worker that asks first, and nothing in the others.
type OneWorker struct{ Node }
