package query

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"accel/substrait/standard"
)

// explanationVersion changes when a field of Explanation changes its meaning.
const explanationVersion = 1

// Explanation tells a client which parts of its plan can run, so that the client can run the other parts itself.
type Explanation struct {
	Version int `json:"version"`
	// Nodes come parents first, so the first is the root.
	Nodes     []NodeVerdict `json:"nodes"`
	Fragments []Fragment    `json:"fragments"`
}

// NodeVerdict says whether one relation is part of a fragment, and if not, why.
type NodeVerdict struct {
	ID     int32   `json:"id"`
	Kind   string  `json:"kind"`
	Inputs []int32 `json:"inputs"`
	Native bool    `json:"native"`
	Reason string  `json:"reason,omitempty"`
}

// Fragment is a part of the client's plan that can run natively. Running Plan gives the output of the node with id
// Node.
type Fragment struct {
	Node int32  `json:"node"`
	Plan []byte `json:"plan"`
	// Adapters maps each input table of Plan to the id of the node whose rows the client must compute and send as that
	// table.
	Adapters map[string]int32 `json:"adapters"`
}

// maxFragmentBytes limits the total size of the fragments. The total can far exceed the plan's size, because each
// fragment repeats the plan's function declarations.
const maxFragmentBytes = 4 * standard.MaxPlanBytes

// Explain returns a verdict for each node, and the fragments that can run natively.
func (q *Query) Explain() (*Explanation, error) {
	e := &Explanation{Version: explanationVersion, Fragments: []Fragment{}}
	roots, size := q.plan.Nodes[:1:1], 0
	for _, n := range q.plan.Nodes {
		verdict := NodeVerdict{
			ID: n.ID, Kind: n.Kind, Inputs: []int32{}, Native: q.native(n), Reason: q.verdicts[n.ID].GetReason(),
		}
		for _, input := range n.Inputs {
			verdict.Inputs = append(verdict.Inputs, input.ID)
		}
		if e.Nodes = append(e.Nodes, verdict); !verdict.Native {
			roots = append(roots, n.Inputs...)
		}
	}
	for _, root := range slices.DeleteFunc(slices.Clone(roots), func(n *standard.Node) bool { return !q.native(n) }) {
		fragment, cut := Fragment{Node: root.ID, Adapters: map[string]int32{}}, q.boundary(root)
		for _, n := range cut {
			fragment.Adapters[n.AdapterName()] = n.ID
		}
		var err error
		if fragment.Plan, err = q.plan.Fragment(root, cut); err != nil {
			return nil, err
		}
		if size += len(fragment.Plan); size > maxFragmentBytes {
			return nil, fmt.Errorf("the fragments have more than %d bytes, which is the limit", maxFragmentBytes)
		}
		e.Fragments = append(e.Fragments, fragment)
	}
	return e, nil
}

// boundary returns the nodes at which a fragment with the root n ends: on each path down from n, the first node that is
// not native.
func (q *Query) boundary(n *standard.Node) (cut []*standard.Node) {
	if !q.native(n) {
		return []*standard.Node{n}
	}
	for _, input := range n.Inputs {
		cut = append(cut, q.boundary(input)...)
	}
	return cut
}

func title(n *standard.Node) string {
	if n.Table == "" {
		return n.Kind
	}
	return fmt.Sprintf("%s %q", n.Kind, n.Table)
}

// String draws the tree, with each node's id and verdict.
func (q *Query) String() string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	var draw func(n *standard.Node, indent string)
	draw = func(n *standard.Node, indent string) {
		verdict := "native"
		if !q.native(n) {
			verdict = "refused: " + q.verdicts[n.ID].GetReason()
		}
		fmt.Fprintf(columns, "%d\t%s%s\t%s\n", n.ID, indent, title(n), verdict)
		for _, input := range n.Inputs {
			draw(input, indent+"  ")
		}
	}
	draw(q.plan.Nodes[0], "")
	columns.Flush()
	return text.String()
}
