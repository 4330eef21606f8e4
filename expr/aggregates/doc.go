// Package aggregates is the framework for aggregate functions. It says how a function is declared, and it runs a
// Set of calls over groups that are numbered from zero. The functions are in package builtin, and the byte formats
// of Spark's buffers are in package sparkbuffer. The hash aggregate and the window operator both run a Set.
//
// A function's Bind runs once for each call in a plan, and builds the call from four kinds of parts:
//
//   - an Argument holds the values of one argument in the current batch;
//   - a Selection lists the rows of that batch that count, such as those in which the argument is not null;
//   - state (FixedState, BytesState, ValueLists, DistinctValues, ValueCounts) holds something for each group, and a
//     step that is added with Binder.OnUpdate folds each batch into it;
//   - an Output builds one column from the state: a column of Spark's aggregation buffer, or the result.
//
// Equal parts are shared between the calls of a Set (see Share), so sum(x) and avg(x) add x up only once.
//
// # Invariants
//
//   - A new group's state is all zeros, so zero must stand for "no row yet".
//   - Every update step sees a group's rows in input order, also after a spill.
//   - A buffer is exactly Spark's (the function's aggBufferAttributes), because Spark may run the stage before or
//     after ours, and runs a rescued task.
//   - All that grows with the groups lives in the state types above. The operator can then reserve memory for it
//     and spill it, with no code in the function.
//
// # A worked example
//
// This function adds up bigints, ignoring overflow. Its buffer is one column, the sum so far, which is null for a
// group without values. Merging buffers is then the same work as adding values, so Bind need not look at
// Binder.Merging, as a function such as avg must.
//
//	aggregates.Register(aggregates.Function{
//		Name: "total", Arguments: "bigint", Summary: "The sum of the values.",
//		Bind: func(b *aggregates.Binder) (aggregates.Outputs, error) {
//			if len(b.Args) != 1 || !b.AllOfKind(vector.Int64) {
//				return b.Unsupported()
//			}
//			x := b.Argument(0)
//			nonNull, sums := b.NonNull(x), aggregates.NewFixedState[int64](b, 1)
//			b.OnUpdate(func() error {
//				values, groups := x.Int64s(), b.GroupIDs()
//				for _, row := range nonNull.Rows {
//					sums.Values[groups[row]] += values[row]
//				}
//				return nil
//			})
//			sum := aggregates.Int64Output(sums.At)
//			return aggregates.BufferIsResult(b.Presence(nonNull).NullIfAbsent(sum)), nil
//		},
//	})
//
// Take SELECT k, total(x) FROM t GROUP BY k, in which one map task reads the rows (a, 1), (b, null) and (a, 2),
// and another reads (a, 4) and (b, 8).
//
//  1. Update. In the first task, Set.Evaluate computes x, and nonNull.Rows becomes [0, 2]. The operator reserves
//     Set.Growth bytes, and its hash table gives the rows the group ids [0, 1, 0]. After Set.Resize(2), Set.Update
//     runs the step above, which leaves sums.Values as [3, 0].
//  2. Partial output. The plan asks for buffers, so Set.Emit builds Outputs.Buffer. The first task shuffles (a, 3)
//     and (b, null), and the second shuffles (a, 4) and (b, 8).
//  3. Merge. The reduce task binds the function again, with Binder.Merging set and the buffer column as its
//     argument. After the first task's buffers, its sums.Values is [3, 0].
//  4. Spill. Suppose that memory runs short at this point. The operator writes Set.EmitBuffers, (a, 3) and
//     (b, null), to disk and calls Set.Clear. The second task's buffers go into fresh state, and at the end of the
//     input they follow to disk. The operator then reads all four back, oldest first, into the Set that Set.Merger
//     returns, whose sums.Values becomes [7, 8].
//  5. Final. Set.Emit builds Outputs.Result: (a, 7) and (b, 8).
package aggregates
