package fallback

import (
	"accel/operators"
	"accel/proto/accelpb"
	"accel/substrait"
)

// refuseAfterRewriting applies package rewrite to each fragment (group of nodes chosen to be native so far), and checks
// that the result still builds. If a rewritten relation does not build, it marks the node with that relation's id as
// unsupported. It reports whether it marked any node.
func refuseAfterRewriting(nodes []*node, settings *accelpb.Settings, rewritten rewriter) (refused bool) {
	// passed has the relations that are known to build. A rewrite returns the same pointer for an unchanged subtree.
	passed := map[substrait.Rel]bool{}
	native := map[substrait.Rel]bool{}
	roots := []*node{nodes[0]}
	for _, n := range nodes {
		for _, rel := range n.rels {
			passed[rel], native[rel] = n.verdict.Native, n.verdict.Native
		}
		if !n.verdict.Native {
			roots = append(roots, n.inputs...)
		}
	}
	failures := map[int32]error{}
	var check func(rel substrait.Rel)
	check = func(rel substrait.Rel) {
		if passed[rel] {
			return
		}
		for _, input := range rel.Common().Inputs {
			check(input)
		}
		if _, err := operators.Check(settings, rel); err != nil && failures[rel.Common().ID] == nil {
			failures[rel.Common().ID] = err
		}
	}
	for _, root := range roots {
		if root.verdict.Native {
			check(rewritten(fragmentAt(root.top(), native)))
		}
	}
	for _, n := range nodes {
		if err := failures[n.verdict.Node]; err != nil && n.unsupported == "" {
			n.unsupported, refused = err.Error(), true
		}
	}
	return refused
}

// fragmentAt returns the plan that a task would run for rel: its native relations, with an adapter in place of each
// input that stays on Spark.
func fragmentAt(rel substrait.Rel, native map[substrait.Rel]bool) substrait.Rel {
	node := rel.Common()
	if !native[rel] {
		return &substrait.HostInput{Node: substrait.Node{ID: node.ID, Schema: node.Schema}}
	}
	return substrait.MapInputs(rel, func(input substrait.Rel) substrait.Rel { return fragmentAt(input, native) })
}
