package sidecar

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"
	"google.golang.org/protobuf/proto"

	"accel/proto/accelpb"
	"accel/substrait"
)

func TestTasksShareALargePlan(t *testing.T) {
	var cache planCache
	get := func(padding string, disabledRewrites ...string) substrait.Rel {
		root := &pb.RelRoot{Input: &pb.Rel{}, Names: []string{strings.Repeat(padding, minSharedPlanBytes)}}
		data, err := proto.Marshal(&pb.Plan{Relations: []*pb.PlanRel{{RelType: &pb.PlanRel_Root{Root: root}}}})
		require.NoError(t, err)
		settings := &accelpb.Settings{DisabledRewrites: disabledRewrites}
		rel, done, err := cache.get(&accelpb.Start{Plan: data, Settings: settings})
		require.NoError(t, err)
		t.Cleanup(done)
		return rel
	}
	require.Same(t, get("a"), get("a"))
	require.NotSame(t, get("a"), get("b"))
	require.NotSame(t, get("a"), get("a", "PruneColumns"))
}
