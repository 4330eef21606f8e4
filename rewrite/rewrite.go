// Package rewrite holds every change that the engine makes to a plan between decoding it and building its operators.
//
// Each change is a named pass with a file of its own, and the list below is the order in which they run. Package
// fallback calls Apply to check what a fragment will really build, and the servers call it before operators.Build. A
// standalone query then calls Parallelize, since its plan depends on the cores and on the sizes of the files.
//
// Every pass keeps these invariants:
//
//   - Plans are immutable, because tasks share them. A pass copies the relations that it changes.
//   - The plan's output keeps its columns and its rows. An optional pass changes only how fast the rows are made.
//   - A new relation carries the id of the plan node whose work it does, because metrics and fallback reasons are
//     reported by that id. In a plan from Spark, every node that does work keeps a relation.
//
// In the examples, #2 stands for the third column of a relation's input.
package rewrite

import (
	"slices"
	"strings"

	"accel/proto/accelpb"
	"accel/substrait"
)

// Origin says who produced a plan. As a bit set, it says which plans a pass applies to.
type Origin uint8

const (
	// Spark marks a physical plan from the plugin, which Spark's optimizer has already worked on.
	Spark Origin = 1 << iota
	// Standalone marks a plan sent to Flight or `accel run`, which may not have been optimized at all.
	Standalone
)

// pass is one named rewrite.
type pass struct {
	// name is how spark.accel.disabledRewrites refers to the pass.
	name    string
	origins Origin
	apply   func(root substrait.Rel, settings *accelpb.Settings) substrait.Rel
	// required marks a pass without which the result or the error could differ from Spark's. It cannot be disabled.
	required bool
}

var passes = []pass{
	{name: "DeferColumns", origins: Spark, apply: deferColumns, required: true},

	// Spark's optimizer does the work of these passes for its own plans.
	{name: "FoldConstants", origins: Standalone, apply: foldConstants},
	{name: "PushDownFilters", origins: Standalone, apply: pushDownFilters},
	{name: "MergeProjections", origins: Standalone, apply: mergeProjections},
	{name: "PushLimitIntoSort", origins: Standalone, apply: pushLimitIntoSort},
	{name: "PruneStructFields", origins: Standalone, apply: pruneStructFields},

	{name: "CaseToFilter", origins: Spark | Standalone, apply: caseToFilter},
	{name: "GroupBeforeExpand", origins: Spark | Standalone, apply: groupBeforeExpand},

	// The passes from here on record facts about the final shape of the plan, so a pass that moves relations must come
	// earlier in this list.
	{name: "UnorderedExpand", origins: Spark | Standalone, apply: unorderedExpand},
	{name: "RankBeforeSort", origins: Spark | Standalone, apply: rankBeforeSort},
	{name: "PushFilterIntoScan", origins: Spark | Standalone, apply: pushFilterIntoScan},
	{name: "PruneColumns", origins: Spark | Standalone, apply: pruneColumns},
}

// Apply returns a fragment's plan after all the passes for its origin, except the optional passes that
// settings.DisabledRewrites names. It leaves root unchanged. settings may be nil.
func Apply(root substrait.Rel, origin Origin, settings *accelpb.Settings) substrait.Rel {
	for _, p := range passes {
		if p.origins&origin != 0 && !p.disabledBy(settings) {
			root = p.apply(root, settings)
		}
	}
	return root
}

func (p pass) disabledBy(settings *accelpb.Settings) bool {
	return !p.required && slices.ContainsFunc(settings.GetDisabledRewrites(), func(name string) bool {
		return strings.EqualFold(name, p.name)
	})
}
