package query_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/memory"
	"accel/server/query"
	. "accel/server/query/querytest" //nolint:staticcheck // Plans read best without a prefix.
	"accel/spill"
)

// answer returns a plan's rows as sorted text, or its error.
func answer(t *testing.T, tables query.Folder, plan []byte) string {
	q, err := query.Prepare(plan, tables)
	if err != nil {
		return err.Error()
	}
	limit, store := memory.NewLimit(256<<20), spill.NewStore([]string{t.TempDir()})
	defer store.Close()
	rows, err := q.Collect(t.Context(), query.Resources{Memory: limit, Spill: store})
	require.Zero(t, limit.Granted())
	if err != nil {
		return err.Error()
	}
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = strings.ReplaceAll(strings.Trim(fmt.Sprint(row), "[]"), "<nil>", "-")
	}
	slices.Sort(lines)
	return strings.Join(lines, "|")
}

func set(op string, inputs ...string) string {
	return `{"set": {"op": "SET_OP_` + op + `", "inputs": [` + strings.Join(inputs, ", ") + `]}}`
}

func join(kind, left, right, condition string) string {
	return `{"join": {"type": "JOIN_TYPE_` + kind + `", "left": ` + left + `, "right": ` + right + `,
		"expression": ` + condition + `}}`
}

func in(needle, haystack string) string {
	return `{"subquery": {"inPredicate": {"needles": [` + needle + `], "haystack": ` + haystack + `}}}`
}

func scalar(rel string) string { return `{"subquery": {"scalar": {"input": ` + rel + `}}}` }

// whole is the phase of a call that aggregates its input from start to finish.
const whole = `, "phase": "AGGREGATION_PHASE_INITIAL_TO_RESULT"`

func window(call, frame string) string {
	return `{"windowFunction": {` + call + whole + `,
		"sorts": [{"expr": ` + Field(0) + `, "direction": "SORT_DIRECTION_DESC_NULLS_LAST"}]` + frame + `}}`
}

var (
	primary = Values(1, 1, 2, 2, 3, 3, 3, nil, nil)
	pairs   = Values(2, 1, 10, 1, 10, 1, 25, 2, 30, 2, nil)
	bad     = Filter(primary, Call("no_such", Field(0)))
)

// answers pairs each plan with the rows that the Substrait specification requires of it.
var answers = [][2]string{
	{set("UNION_ALL", Values(1, 1, nil), Values(1, 1)), "-|1|1"},
	{set("UNION_DISTINCT", primary, Values(1, 4, nil)), "-|1|2|3|4"},
	{set("MINUS_PRIMARY", primary, Values(1, 1), Values(1, nil)), "2|3"},
	{set("MINUS_PRIMARY_ALL", primary, Values(1, 1, 3, nil), Values(1, 3)), "-|2|2|3"},
	{set("MINUS_MULTISET", primary, Values(1, 1, 3, nil), Values(1, 2, 3, nil)), "1|2|2"},
	{set("INTERSECTION_PRIMARY", primary, Values(1, 2, 5), Values(1, nil)), "-|2"},
	{set("INTERSECTION_MULTISET", primary, Values(1, 2, 3, nil), Values(1, 3, 3, nil)), "-|3"},
	{set("INTERSECTION_MULTISET_ALL", primary, Values(1, 2, 3, 3, nil), Values(1, 3, 3, 3, 2, 2)), "2|3|3"},

	{join("RIGHT_SEMI", Values(1, 1), pairs, Call("equal", Field(0), Field(1))), "1 10|1 10|1 25"},
	{join("RIGHT_ANTI", Values(1, 20), pairs, Call("lt", Field(2), Field(0))), "1 25|2 -|2 30"},
	{join("LEFT", Values(1, 5, nil), Values(1, nil), Call("is_not_distinct_from", Field(0), Field(1))), "- -|5 -"},
	{join("INNER", Values(1, 1, 2), Values(1, 7), Call("equal", Field(0), scalar(Values(1, 2)))), "2 7"},
	{
		Filter(Filter(Cross(Values(1, 1, 2), pairs), Call("equal", Field(1), Field(0))), Call("lt", Int(10), Field(2))),
		"1 1 25|2 2 30",
	},
	{
		Filter(join("LEFT", Values(1, 1, 3), pairs, Call("equal", Field(0), Field(1))), Call("lt", Int(10), Field(2))),
		"1 1 25",
	},
	// The division must not move below the join, because only the join removes the row with a zero divisor.
	{
		Filter(join("INNER", Values(1, 0, 2), Values(1, 2), Call("equal", Field(0), Field(1))),
			Call("lt", Int(0), Call("divide", Int(4), Field(0)))),
		"2 2",
	},

	{Project(Values(1, 1, 2, nil), in(Field(0), Values(1, 1))), "- -|1 true|2 false"},
	{Project(Values(1, 1, 2), in(Field(0), Values(1, 1, nil))), "1 true|2 -"},
	{Project(Values(1, nil), in(Field(0), Values(1))), "- false"},
	{Project(Values(1, 1), scalar(Values(1)), scalar(Values(1, 9))), "1 - 9"},
	{
		Project(Values(1, 1),
			`{"subquery": {"setPredicate": {"predicateOp": "PREDICATE_OP_EXISTS", "tuples": `+pairs+`}}}`),
		"1 true",
	},

	{
		`{"fetch": {"count": 2, "input": ` + Filter(Sort(Values(2, 1, 7, 2, 8, 3, 7)),
			in(Field(1), Values(1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10))) + `}}`,
		"1 7|2 8",
	},
	{`{"fetch": {"offset": 1, "count": 2, "input": ` + Sort(primary) + `}}`, "2|2"},
	{
		`{"fetch": {"common": {"emit": {"outputMapping": [1, 1]}},
			"offsetExpr": ` + Int(3) + `, "countExpr": ` + Int(nil) + `, "input": ` + pairs + `}}`,
		"- -|30 30",
	},
	{Read(1, `"virtualTable": {"values": [{"fields": [{"i64": 4}]}]}`), "4"},
	{
		Read(1, `"virtualTable": {"expressions": [
			{"fields": [`+Call("add", Int(1), Int(2))+`]}, {"fields": [`+Int(4)+`]}]}`),
		"3|4",
	},

	{`{"aggregate": {"input": ` + pairs + `, "groupingExpressions": [` + Field(0) + `],
		"groupings": [{"expressionReferences": [0]}, {}], "measures": [
		{"measure": {` + Invoke("sum", Field(1)) + `, "invocation": "AGGREGATION_INVOCATION_DISTINCT"}},
		{"measure": {` + Invoke("count", Field(0)) + whole + `, "invocation": "AGGREGATION_INVOCATION_DISTINCT"},
			"filter": ` + Call("lt", Int(10), Field(1)) + `},
		{"measure": {` + Invoke("avg", Field(1)) + whole + `, "outputType": {"i64": {}}}}]}}`,
		"- 65 2 18 1|1 35 1 15 0|2 30 1 30 0"},
	{
		`{"aggregate": {"input": ` + Values(1) + `, "groupings": [{"groupingExpressions": [` + Field(0) + `]}, {}],
			"measures": [{"measure": {` + Invoke("count") + whole + `}}]}}`,
		"- 0 1",
	},
	{Project(Values(1, 1, 2, 4), window(Invoke("row_number"), ""), window(Invoke("lag", Field(0)), ""),
		window(Invoke("sum", Field(0)), `, "boundsType": "BOUNDS_TYPE_RANGE",
			"lowerBound": {"preceding": {"offset": 1}}, "upperBound": {"currentRow": {}}`)),
		"1 3 2 3|2 2 4 2|4 1 - 4"},
	{
		Project(Values(1, -1, 2, nil),
			Call("substring", Text("abcd"), Field(0)), Call("substring", Text("abcd"), Field(0), Int(3))),
		"- - -|-1 abcd a|2 bcd bcd",
	},
}

func TestPlansMeanWhatTheSpecificationSays(t *testing.T) {
	for _, c := range answers {
		require.Equal(t, c[1], answer(t, query.Folder{}, Plan(c[0])), c[0])
	}
}

var refusals = [][2]string{
	{Sort(bad), "node 2 (filter) cannot run: the function no_such is not supported"},
	{Project(primary, Field(1)), "there is no column 1 among 1"},
	{Filter(primary, Field(0)), "an expression has type bigint, but boolean is needed"},
	{Project(primary, Call("add", Field(0), Text("1"))), "the types bigint and string have no common type"},
	{
		Project(primary, `{"scalarFunction": {`+Invoke("add", Int(1), Int(1))+preferring("overflow", "SATURATE")+`}}`),
		"overflow of add is not supported as SATURATE",
	},
	{
		Project(
			primary,
			scalar(Filter(primary,
				`{"selection": {"directReference": {"structField": {}}, "outerReference": {"stepsOut": 1}}}`)),
		),
		"correlated",
	},
	{Project(primary, scalar(primary)), "SCALAR_SUBQUERY_TOO_MANY_ROWS"},
	{Project(primary, Call("divide", Field(0), Int(0))), "DIVIDE_BY_ZERO"},
	{Project(primary, Call("repeat", Text("abc"), Int(2_000_000_000))), "out of memory"},
	{Project(primary, Call("regexp_count_substring", Text("a"), Text("("))), "node 1 (project) cannot run"},
	{join("LEFT_MARK", primary, primary, Call("equal", Field(0), Field(1))), "JOIN_TYPE_LEFT_MARK is not supported"},
	{`{"write": {"input": ` + primary + `}}`, "the relation write is not supported"},
	{`{"exchange": {"input": ` + primary + `}}`, "the relation exchange is not supported"},
	{
		Read(1, `"extensionTable": {"detail": {"@type": "type.googleapis.com/accel.v1.ShuffleInput"}}`),
		"the table extension_table is not supported",
	},
	{Table("input", "t"), "only a client of DoExchange"},
	{Table("t"), `there is no table "t"`},
	{`{}`, "the relation (none) is not supported"},
}

func TestWhatCannotRunSaysWhy(t *testing.T) {
	for _, c := range refusals {
		require.Contains(t, answer(t, query.Folder{}, Plan(c[0])), c[1], c[0])
	}
}

func TestAPlanSplitsIntoFragmentsThatRunWhole(t *testing.T) {
	q, err := query.Prepare(Plan(Sort(Cross(Table("elsewhere"), pairs))), query.Folder{})
	require.NoError(t, err)
	require.Equal(t, `1  sort                  native
2    cross               native
3      read "elsewhere"  refused: there is no table "elsewhere" in the data folder
4      read              native
`, q.String())
	explained, err := q.Explain()
	require.NoError(t, err)
	require.Len(t, explained.Fragments, 1)
	require.Equal(t, map[string]int32{"node_3": 3}, explained.Fragments[0].Adapters)
	fragment, err := query.Prepare(explained.Fragments[0].Plan, query.Folder{})
	require.NoError(t, err)
	require.NoError(t, fragment.Refusal())
	require.Equal(t, []string{"node_3"}, fragment.Adapters())

	q, err = query.Prepare(Plan(Filter(Sort(Values(1, 2, 1)), Call("no_such"))), query.Folder{})
	require.NoError(t, err)
	explained, err = q.Explain()
	require.NoError(t, err)
	require.Equal(t, int32(2), explained.Fragments[0].Node)
	require.Equal(t, "1|2", answer(t, query.Folder{}, explained.Fragments[0].Plan))
}
