package query_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"
	"golang.org/x/text/encoding/unicode"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"accel/server/query"
	. "accel/server/query/querytest" //nolint:staticcheck // Plans read best without a prefix.
	"accel/substrait"
	"accel/substrait/standard"
)

func message(t testing.TB, rel string) *pb.Plan {
	var plan pb.Plan
	require.NoError(t, protojson.Unmarshal(Plan(rel), &plan))
	return &plan
}

func binary(t testing.TB, plan *pb.Plan) []byte {
	data, err := proto.Marshal(plan)
	require.NoError(t, err)
	return data
}

var addition = Project(Values(1, 1), Call("add", Field(0), Int(2)))

// byURI returns the addition plan, as JSON and as binary, with its functions declared by URI as older versions of
// Substrait do.
func byURI(t *testing.T, uri string) (text, encoded []byte) {
	toURIs := strings.NewReplacer("extensionUrn", "extensionUri",
		`"urn": "extension:io.substrait:functions_arithmetic"`, `"uri": "`+uri+`"`)
	text = []byte(toURIs.Replace(string(Plan(addition))))
	plan, anchor := message(t, addition), []byte{1 << 3, 1}
	plan.ExtensionUrns = nil
	for _, declaration := range plan.Extensions {
		declaration.GetExtensionFunction().ExtensionUrnReference = 0
		declaration.GetExtensionFunction().ProtoReflect().SetUnknown(anchor)
	}
	declared := protowire.AppendString(append(anchor, 2<<3|2), uri)
	return text, append(protowire.AppendBytes([]byte{1<<3 | 2}, declared), binary(t, plan)...)
}

func TestEveryFormOfAPlanGivesTheSameAnswer(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(Plan(addition))
	require.NoError(t, err)
	text, encoded := byURI(t, "/functions_arithmetic.yaml")
	_, braced := byURI(t, strings.Repeat("/", 94)+"functions_arithmetic.yaml")
	require.True(t, bytes.HasPrefix(braced, []byte("\n{")))
	for i, plan := range [][]byte{
		Plan(addition), binary(t, message(t, addition)), wide, text, encoded, braced,
		append([]byte("\uFEFF\r\n"), bytes.ReplaceAll(Plan(addition), []byte("\n"), []byte("\r\n"))...),
	} {
		require.Equal(t, "1 3", answer(t, query.Folder{}, plan), i)
	}
	oldSemiJoin := join("SEMI", Values(1, 1, 5), pairs, Call("equal", Field(0), Field(1)))
	require.Equal(t, "1", answer(t, query.Folder{}, Plan(oldSemiJoin)))
	text, encoded = byURI(t, "/mine.yaml")
	for _, plan := range [][]byte{text, encoded} {
		require.Contains(t, answer(t, query.Folder{}, plan), `the function add of "/mine.yaml" is not supported`)
	}
}

func TestBadPlansNameTheCause(t *testing.T) {
	const depth = substrait.MaxPlanDepth
	deep := strings.Repeat(`{"fetch": {"input": `, depth) + primary + strings.Repeat("}}", depth)
	later := message(t, addition)
	later.Relations[0].GetRoot().GetInput().GetProject().Expressions[0].ProtoReflect().SetUnknown([]byte{0xf8, 0x7f, 1})
	doubling := primary
	for range 30 {
		doubling = Filter(primary, in(Field(0), doubling))
	}
	loop := func(tree string) []byte {
		return []byte(`{"relations": [{"rel": ` + tree + `}, {"root": {"input": {"reference": {}}}}]}`)
	}
	for cause, plans := range map[string][][]byte{
		"not a Substrait plan": {
			[]byte("SELECT 1"), []byte(`{"relations": [`), []byte(`{"relatoins": []}`), []byte(`{"extensions": 1}`),
		},
		"0 root relations":        {nil},
		"more than 4194304 bytes": {make([]byte, standard.MaxPlanBytes+1)},
		"deeper than 3000 levels": {
			Plan(deep), binary(t, message(t, deep)), []byte(`{"a": ` + strings.Repeat("[", 20_000)),
		},
		"field of a later version": {binary(t, later)},
		"expands to more than 250000": {
			Plan(doubling), Plan(Project(primary, slices.Repeat([]string{scalar(Values(1, 1))}, 10_000)...)),
			loop(`{"reference": {}}`), loop(Cross(`{"reference": {}}`, `{"reference": {}}`)),
		},
		"references nest relations": {loop(`{"fetch": {"input": {"reference": {}}}}`)},
		"has 2 names for its 1 columns": {
			bytes.Replace(Plan(primary), []byte(`"root": {`), []byte(`"root": {"names": ["a", "b"], `), 1),
		},
	} {
		for i, plan := range plans {
			require.Contains(t, answer(t, query.Folder{}, plan), cause, i)
		}
	}
}

// FuzzPlan puts a plan through all that the server does before running it: parsing, lowering, rewriting, checking and
// cutting into fragments.
func FuzzPlan(f *testing.F) {
	for _, c := range slices.Concat(answers, refusals) {
		f.Add(binary(f, message(f, c[0])))
	}
	for _, name := range standard.Functions() {
		for _, args := range [][]string{{Field(0)}, {Field(0), Int(2)}, {Text("a"), Text("b"), Field(0)}} {
			plan := message(f, Project(Values(1, 1), Call("equal", args...)))
			plan.Extensions = plan.Extensions[:1]
			plan.Extensions[0].GetExtensionFunction().Name = name
			f.Add(binary(f, plan))
		}
	}
	f.Add(Plan(addition))
	f.Fuzz(func(t *testing.T, plan []byte) {
		_, _ = substrait.Decode(plan)
		q, err := query.Prepare(plan, query.Folder{})
		if err != nil {
			return
		}
		require.NotEmpty(t, q.String())
		require.Len(t, q.Schema().Fields(), len(q.Row().Children))
		explained, err := q.Explain()
		require.NoError(t, err)
		require.Equal(t, q.Refusal() == nil,
			!slices.ContainsFunc(explained.Nodes, func(n query.NodeVerdict) bool { return !n.Native }))
	})
}
