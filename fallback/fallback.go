// Package fallback decides which nodes of a stage run natively, and gives a reason for each node that stays on Spark.
//
// A node runs natively if its operators build, both as written and after package rewrite has changed its fragment,
// and if the cost of converting rows allows it:
//
//   - Rows that only Spark can produce enter through an adapter, but only if the native work above saves more than the
//     adapter costs. Work that only removes rows or columns stays on Spark, below the adapter.
//   - Once rows have left through a transition, the rest of the stage stays on Spark, because a Spark operator between
//     two fragments costs two conversions. The exception is an operator that is slow anyway, such as a Python UDF.
package fallback

import (
	"slices"

	"accel/operators"
	"accel/proto/accelpb"
	"accel/rewrite"
	"accel/substrait"
)

// The reasons for leaving a node on Spark although the engine supports it.
const (
	reasonAfterTransition = "an operator below it already fell back to Spark, " +
		"and converting the rows back to Accel's format would cost more than running this operator natively saves"
	reasonNotWorthCopy = "its input comes from a Spark operator, " +
		"and converting those rows to Accel's format would cost more than running this operator natively saves"
	reasonRangeReadBySpark = "Spark runs this range() itself: no native operator uses it, " +
		"and copying its rows would cost more than making them"
)

// node is one node of Spark's plan. It consists of all the relations that share the node's id.
type node struct {
	// rels lists the node's relations, inputs first.
	rels   []substrait.Rel
	inputs []*node
	// unsupported is the reason why the node's operators do not build, or "" if they do.
	unsupported string
	hostCalls   []string
	verdict     *accelpb.Verdict
}

// Choose returns a verdict for each node of a plan, parents first.
//
// It checks each node as the producer wrote it, so that a reason is reported for the node that has the unsupported
// expression, wherever a rewrite would move that expression. Once the fragments are known, it rewrites each of them
// as a task will, and checks the result too. If that fails, it refuses the node at fault and chooses again.
func Choose(root substrait.Rel, origin rewrite.Origin, settings *accelpb.Settings) []*accelpb.Verdict {
	return chooseWith(root, settings, func(fragment substrait.Rel) substrait.Rel {
		return rewrite.Apply(fragment, origin, settings)
	})
}

type rewriter func(fragment substrait.Rel) substrait.Rel

func chooseWith(root substrait.Rel, settings *accelpb.Settings, rewritten rewriter) []*accelpb.Verdict {
	nodes := nodesOf(root)
	var verdicts []*accelpb.Verdict
	for _, n := range nodes {
		n.check(settings)
		verdicts = append(verdicts, n.verdict)
	}
	for again := true; again; {
		nodes[0].choose(false)
		again = refuseAfterRewriting(nodes, settings, rewritten)
	}
	return verdicts
}

// nodesOf groups a plan's relations into nodes, parents first.
func nodesOf(root substrait.Rel) (nodes []*node) {
	var group func(rel substrait.Rel, n *node) *node
	group = func(rel substrait.Rel, n *node) *node {
		if n == nil {
			n = &node{verdict: &accelpb.Verdict{Node: rel.Common().ID}}
			nodes = append(nodes, n)
		}
		for _, input := range rel.Common().Inputs {
			if input.Common().ID == rel.Common().ID {
				group(input, n)
			} else {
				n.inputs = append(n.inputs, group(input, nil))
			}
		}
		n.rels = append(n.rels, rel)
		return n
	}
	group(root, nil)
	return nodes
}

// check builds the operator of each of the node's relations, and records why the node is unsupported if one fails. It
// starts nearest the input, since the first error there is the root cause of any above it.
func (n *node) check(settings *accelpb.Settings) {
	for _, rel := range n.rels {
		calls, err := operators.Check(settings, rel)
		if err != nil {
			n.unsupported = err.Error()
			return
		}
		n.hostCalls = append(n.hostCalls, calls...)
	}
}

// choose fills in the verdicts of a subtree. worthAdapterAbove says that the native nodes directly above n save
// enough to justify an adapter below them.
func (n *node) choose(worthAdapterAbove bool) {
	reason := n.unsupported
	n.verdict.Supported = reason == ""
	worthAdapter := reason == "" && (worthAdapterAbove || n.gain() == highGain)
	for _, input := range n.inputs {
		input.choose(worthAdapter)
		if _, isRange := input.rels[0].(*substrait.Sequence); isRange && reason != "" {
			input.verdict.Native, input.verdict.Reason = false, reasonRangeReadBySpark
		}
	}
	if reason == "" {
		reason = n.costReason(worthAdapter)
	}
	n.verdict.Native, n.verdict.Reason, n.verdict.HostCalls = reason == "", reason, nil
	if n.verdict.Native {
		n.verdict.HostCalls = n.hostCalls
	}
}

// costReason returns the reason why a supported node is cheaper to leave on Spark, or "" if it should run natively.
func (n *node) costReason(worthAdapter bool) string {
	if n.broadcasts() {
		return "" // A native join can read only a native broadcast, whereas Spark's join can read either kind.
	}
	for _, input := range n.inputs {
		switch {
		case input.verdict.Native:
		case input.hasTransition():
			return reasonAfterTransition
		case !worthAdapter, n.gain() == noGain && !input.cheapToCopy():
			return reasonNotWorthCopy
		}
	}
	return ""
}

func (n *node) top() substrait.Rel { return n.rels[len(n.rels)-1] }

func (n *node) broadcasts() bool {
	exchange, ok := n.top().(*substrait.Exchange)
	return ok && exchange.Partitioning == substrait.Broadcast
}

func (n *node) cheapToCopy() bool {
	opaque, ok := n.top().(*substrait.Opaque)
	return ok && (opaque.Columnar || opaque.Slow)
}

// hasTransition reports whether the rows of a node that stays on Spark come from a native node somewhere below it. A
// native broadcast does not count, because the rows that flow through a Spark join are those of its other input.
func (n *node) hasTransition() bool {
	if opaque, ok := n.top().(*substrait.Opaque); ok && opaque.Slow {
		return false
	}
	return slices.ContainsFunc(n.inputs, func(input *node) bool {
		_, broadcast := input.top().(*substrait.BroadcastInput)
		return input.verdict.Native && !broadcast || input.hasTransition()
	})
}
