package substrait_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"accel/substrait"
	"accel/vector"
	"accel/vector/vectortest"
)

func TestLiteralsAndTypesRoundTrip(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for _, typ := range append(
		[]vector.Type{vector.DayTime.Type(), vector.YearMonth.Type(), vector.TimestampNTZ.Type()}, vectortest.Types...,
	) {
		for _, row := range vectortest.RandomRows(r, []vector.Type{typ}, 100) {
			literal, err := substrait.DecodeLiteral(substrait.EncodeLiteral(typ, row[0]))
			require.NoError(t, err)
			require.True(t, typ.Equal(literal.Typ), "%s became %s", typ, literal.Typ)
			require.Equal(t, fmt.Sprint(row[0]), fmt.Sprint(literal.Value))
		}
	}
}

func decode(t *testing.T, rel string) substrait.Rel {
	var plan pb.Plan
	require.NoError(t, protojson.Unmarshal([]byte(`{
		"extensionUrns": [{"extensionUrnAnchor": 1, "urn": "extension:io.accel:spark"}],
		"extensions": [
			{"extensionFunction": {"extensionUrnReference": 1, "functionAnchor": 1, "name": "equal"}},
			{"extensionFunction": {"extensionUrnReference": 1, "functionAnchor": 2, "name": "and"}}],
		"relations": [{"rel": `+rel+`}]}`), &plan))
	data, err := proto.Marshal(&plan)
	require.NoError(t, err)
	root, err := substrait.Decode(data)
	require.NoError(t, err)
	return root
}

const twoInts = `{"read": {"common": {"hint": {"alias": "9"}},
	"baseSchema": {"names": ["a", "b"], "struct": {"types": [{"i32": {}}, {"i32": {}}]}},
	"extensionTable": {"detail": {"@type": "type.googleapis.com/accel.v1.HostInput"}}}}`

func field(i int) string {
	return fmt.Sprintf(`{"selection": {"directReference": {"structField": {"field": %d}}}}`, i)
}

func call(anchor int, a, b string) string {
	return fmt.Sprintf(`{"scalarFunction": {"functionReference": %d, "outputType": {"bool": {}},
		"arguments": [{"value": %s}, {"value": %s}]}}`, anchor, a, b)
}

func TestAJoinConditionSplitsIntoKeysAndTheRest(t *testing.T) {
	condition := call(2, call(1, field(3), field(0)), call(1, field(0), field(1)))
	root := decode(t, `{"join": {"common": {"hint": {"alias": "4"}, "emit": {"outputMapping": [2]}},
		"type": "JOIN_TYPE_LEFT",
		"left": `+twoInts+`, "right": `+twoInts+`, "expression": `+condition+`}}`)
	require.Equal(t, "[#2]", fmt.Sprint(root.(*substrait.Project).Exprs))
	join := root.Common().Inputs[0].(*substrait.Join)
	require.Equal(t, []int32{4, 4, 9}, []int32{root.Common().ID, join.ID, join.Inputs[0].Common().ID})
	require.Equal(t, "[[#0] [#1]]", fmt.Sprint(join.Keys))
	require.Equal(t, "equal(#0, #1):boolean:LEGACY", join.Residual.String())
}

func TestABadRelationKeepsItsPlaceAndGivesAReason(t *testing.T) {
	for condition, reason := range map[string]string{
		field(2):                    "there is no field 2",
		field(0):                    "a condition is int, not boolean",
		call(7, field(0), field(1)): "function anchor 7 is not declared",
		`{"dynamicParameter": {}}`:  "the expression dynamic_parameter is not supported",
	} {
		root := decode(t,
			`{"fetch": {"input": {"filter": {"input": `+twoInts+`, "condition": `+condition+`}}}}`).(*substrait.Opaque)
		require.Equal(t, substrait.ErrInputUntyped.Error(), root.Reason)
		require.Contains(t, root.Inputs[0].(*substrait.Opaque).Reason, reason)
		require.IsType(t, &substrait.HostInput{}, root.Inputs[0].Common().Inputs[0])
	}
}

func TestLimitsAreStated(t *testing.T) {
	rel := &pb.Rel{}
	for range substrait.MaxPlanDepth {
		rel = &pb.Rel{RelType: &pb.Rel_Fetch{Fetch: &pb.FetchRel{Input: rel}}}
	}
	deep, err := proto.Marshal(&pb.Plan{Relations: []*pb.PlanRel{{RelType: &pb.PlanRel_Rel{Rel: rel}}}})
	require.NoError(t, err)
	_, err = substrait.Decode(deep)
	require.ErrorContains(t, err, "at most 3000 levels")
	_, err = substrait.Decode(make([]byte, substrait.MaxPlanBytes+1))
	require.ErrorContains(t, err, "the limit is 67108864")
}
