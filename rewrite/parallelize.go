package rewrite

import (
	"slices"

	"accel/expr/aggregates"
	"accel/operators/aggregate"
	"accel/substrait"
	"accel/vector"
)

// maxWorkerTopK is the largest limit for which each worker of a top-k keeps that many rows of its own.
const maxWorkerTopK = 1 << 16

// Parallelize makes a standalone plan, to which Apply has been applied, run on several workers. Each worker runs a copy
// of the plan below a Gather. The relations marked * are divided: their copies share the work, as operators/op.Team
// describes. scanBytes returns the size of a scan's files.
//
//	Sort                            Sort
//	  Aggregate sum(x) by k           Gather
//	    Join                  =>        Aggregate* merge(sum) by k
//	      Scan large                      Aggregate partial sum(x) by k
//	      Scan small                        Join*
//	                                          Scan* large
//	                                          OneWorker
//	                                            Scan small
//
// A sort, a window and a limit run on one goroutine, and so does all that is between them and the next aggregate or
// join. A sorted input of a join goes to one worker whole. Every order that a plan promises is therefore kept.
func Parallelize(root substrait.Rel, with substrait.Parallelism, scanBytes func(*substrait.Scan) int64) substrait.Rel {
	if with.Workers < 2 {
		return root
	}
	p := parallelizer{Parallelism: with, scanBytes: scanBytes, repeatsRounding: count(root, roundsByOrder) > 1}
	return p.single(root)
}

type parallelizer struct {
	substrait.Parallelism
	scanBytes func(*substrait.Scan) int64
	// repeatsRounding says that the plan has several aggregates whose rounding depends on the order of their rows. It
	// may compare their results, as in `total = (SELECT max(total) ...)`, so they must all see their rows in one order.
	repeatsRounding bool
}

// single returns a plan for one goroutine that gives all the rows of rel, with Gathers in it where those help.
func (p parallelizer) single(rel substrait.Rel) substrait.Rel {
	if p.staysSerial(rel) {
		return rel
	} else if p.divides(rel) {
		return p.gather(p.divided(rel), rel)
	}
	// Here each worker reduces its rows with the relation local, and the relation final combines the results.
	inTwoPhases := func(final, local substrait.Rel) substrait.Rel {
		input := rel.Common().Inputs[0]
		return substrait.WithInputs(final, p.gather(substrait.WithInputs(local, p.divided(input)), local))
	}
	switch rel := rel.(type) {
	case *substrait.Aggregate:
		if partial, final, ok := aggregate.Phases(rel); ok && p.divides(rel.Inputs[0]) {
			return inTwoPhases(final, partial)
		}
	case *substrait.Sort:
		if rel.Limit != substrait.NoLimit && rel.Limit <= maxWorkerTopK && p.divides(rel.Inputs[0]) {
			return inTwoPhases(rel, rel)
		}
	}
	return substrait.MapInputs(rel, p.single)
}

func (p parallelizer) gather(parallel, serial substrait.Rel) substrait.Rel {
	node := substrait.Node{ID: serial.Common().ID, Schema: serial.Common().Schema}
	return &substrait.Gather{Node: node, Parallelism: p.Parallelism, Parallel: parallel, Serial: serial}
}

// divided returns a plan of which each worker's copy gives a part of the rows of rel.
func (p parallelizer) divided(rel substrait.Rel) substrait.Rel {
	if !p.divides(rel) {
		node := substrait.Node{ID: rel.Common().ID, Schema: rel.Common().Schema, Inputs: []substrait.Rel{p.single(rel)}}
		return &substrait.OneWorker{Node: node}
	}
	rel = clone(substrait.MapInputs(rel, p.divided))
	if whole, ok := rel.(*substrait.Aggregate); ok {
		_, rel, _ = aggregate.Phases(whole)
	}
	rel.Common().Divided = true
	return rel
}

// divides reports whether several workers can share the work of rel, and there is enough of it.
func (p parallelizer) divides(rel substrait.Rel) bool {
	if p.staysSerial(rel) {
		return false
	}
	switch rel := rel.(type) {
	case *substrait.Scan:
		return p.scanBytes(rel) >= 2*p.MorselBytes
	case *substrait.Aggregate:
		if _, _, ok := aggregate.Phases(rel); !ok || len(rel.Keys) == 0 {
			return false
		}
	case *substrait.Union:
		// A Gather can start again on one goroutine, where tables can spill, only until it has output a row. So no
		// table may be left to build by then.
		if count(rel, buildsTable) > 0 {
			return false
		}
	case *substrait.Filter, *substrait.Project, *substrait.Join:
	default:
		return false
	}
	// Workers cannot read a client's rows, which could not be read a second time either.
	return count(rel, isHostInput) == 0 && slices.ContainsFunc(rel.Common().Inputs, p.divides)
}

// staysSerial reports whether rel and all that is below it must run on one goroutine.
func (p parallelizer) staysSerial(rel substrait.Rel) bool {
	switch rel := rel.(type) {
	case *substrait.Fetch:
		// Without a sort, a limit takes the first rows in file order. Pages of such a query must fit together.
		return !hasOwnOrder(rel.Inputs[0])
	case *substrait.Join:
		// Such a join cannot be divided, and its runtime filters would not pass through a Gather.
		return count(rel, isHostInput) > 0
	}
	return p.repeatsRounding && roundsByOrder(rel)
}

// hasOwnOrder reports whether rel is sorted, or has only one row as a scalar subquery often does.
func hasOwnOrder(rel substrait.Rel) bool {
	switch rel := rel.(type) {
	case *substrait.Project, *substrait.Filter:
		return hasOwnOrder(rel.Common().Inputs[0])
	case *substrait.Aggregate:
		return len(rel.Keys) == 0
	case *substrait.Sort:
		return true
	}
	return false
}

func isHostInput(rel substrait.Rel) bool {
	_, ok := rel.(*substrait.HostInput)
	return ok
}

func buildsTable(rel substrait.Rel) bool {
	switch rel.(type) {
	case *substrait.Join, *substrait.Aggregate:
		return true
	}
	return false
}

// roundsByOrder reports whether rel is an aggregate such as a sum of doubles.
func roundsByOrder(rel substrait.Rel) bool {
	grouping, ok := rel.(*substrait.Aggregate)
	return ok && slices.ContainsFunc(grouping.Measures, func(m substrait.Measure) bool {
		return m.Call.Typ.Kind == vector.Float64 && !aggregates.IsOrderIndependent(m.Call)
	})
}

// count returns how many relations of a plan pass a test.
func count(rel substrait.Rel, test func(substrait.Rel) bool) int {
	n := vector.Bit(test(rel))
	for _, input := range rel.Common().Inputs {
		n += count(input, test)
	}
	return n
}
