package transition

import (
	"accel/proto/accelpb"
	"accel/vector"
)

// Remote implements Host for a JVM in another process. It sends requests, and moves the data through regions of shared
// memory.
type Remote struct {
	regions *Regions
	ask     func(*accelpb.Request) (*accelpb.Reply, error)
	// byNode holds a shared memory region for each input node of the plan. A node reads one stream at a time, such as
	// one split, so all its streams can use the same region.
	byNode             map[int32]*slot
	ranges             *slot
	arguments, results *slot
	calls              map[callee]*hostCall
}

// NewRemote returns a Host that sends its requests with ask. ask must wait for the JVM's reply.
func NewRemote(regions *Regions, ask func(*accelpb.Request) (*accelpb.Reply, error)) *Remote {
	return &Remote{
		regions: regions, ask: ask, byNode: map[int32]*slot{}, calls: map[callee]*hostCall{},
		ranges: regions.newSlot(), arguments: regions.newSlot(), results: regions.newSlot(),
	}
}

// fill sends a request for data, which the JVM writes into the shared memory region that the argument `into` holds. If
// the JVM replies that the region is too small, fill makes a larger one and repeats the request.
func (r *Remote) fill(into *slot, size int, request *accelpb.Request) (*accelpb.Reply, error) {
	into.reuse()
	for {
		if err := into.ensure(size); err != nil {
			return nil, err
		}
		request.Region = into.region
		reply, err := r.ask(request)
		if err != nil || reply.GetNeedBytes() == 0 {
			return reply, err
		}
		size = int(reply.GetNeedBytes())
	}
}

func (r *Remote) slotOf(node int32) *slot {
	if r.byNode[node] == nil {
		r.byNode[node] = r.regions.newSlot()
	}
	return r.byNode[node]
}

// Input implements Host.
func (r *Remote) Input(node int32, split int, schema []vector.Type) Batches {
	request := &accelpb.InputRequest{Node: node}
	if split != WholeInput {
		request.Split = new(int32(split))
	}
	return r.batches(request, schema)
}

// Resume implements Host.
func (r *Remote) Resume(node int32, split int, from int64, schema []vector.Type) Batches {
	return r.batches(&accelpb.InputRequest{Node: node, Split: new(int32(split)), Resume: from}, schema)
}

// Lines implements Host.
func (r *Remote) Lines(node int32, split int) Batches {
	request := &accelpb.InputRequest{Node: node, Split: new(int32(split)), Lines: true}
	return r.batches(request, []vector.Type{vector.Binary.Type()})
}

func (r *Remote) batches(request *accelpb.InputRequest, schema []vector.Type) Batches {
	return &remoteBatches{host: r, request: request, builders: vector.NewBuilders(r.regions.mem, schema)}
}

type remoteBatches struct {
	host     *Remote
	request  *accelpb.InputRequest
	builders []*vector.Builder
	pending  []*accelpb.Batch
}

func (s *remoteBatches) Next() (*vector.Batch, error) {
	region := s.host.slotOf(s.request.GetNode())
	var next *accelpb.Batch
	for next.GetRows() == 0 {
		if len(s.pending) == 0 {
			reply, err := s.host.fill(region, 0, &accelpb.Request{Kind: &accelpb.Request_Input{Input: s.request}})
			if s.pending = reply.GetBatches(); len(s.pending) == 0 {
				for _, b := range s.builders {
					b.Free()
				}
				return nil, err
			}
		}
		next, s.pending = s.pending[0], s.pending[1:]
	}
	batch := &vector.Batch{Rows: vector.All(int(next.GetRows()))}
	for i, b := range s.builders {
		batch.Columns = append(batch.Columns, importColumn(b, next.GetColumns()[i], region.data, batch.N))
	}
	return batch, nil
}

// Frames implements Host.
func (r *Remote) Frames(node int32) Chunks {
	return &remoteChunks{host: r, request: &accelpb.FramesRequest{Node: node, Rewind: r.byNode[node] != nil}}
}

type remoteChunks struct {
	host    *Remote
	request *accelpb.FramesRequest
}

func (s *remoteChunks) Next() ([]byte, int64, error) {
	region := s.host.slotOf(s.request.GetNode())
	reply, err := s.host.fill(region, 0, &accelpb.Request{Kind: &accelpb.Request_Frames{Frames: s.request}})
	s.request = &accelpb.FramesRequest{Node: s.request.GetNode()}
	return region.data[:reply.GetBytes()], reply.GetBlock(), err
}

// ReadRanges implements Host.
func (r *Remote) ReadRanges(node int32, split int, ranges []Range, expected []Piece) error {
	request, total := &accelpb.RangesRequest{Node: node, Split: int32(split)}, 0
	for _, part := range ranges {
		wanted := &accelpb.RangesRequest_Range{Offset: part.Offset, Length: int64(len(part.Into))}
		request.Ranges = append(request.Ranges, wanted)
		total += len(part.Into)
	}
	if expected != nil {
		request.Expected = &accelpb.RangesRequest_Expected{}
	}
	for _, piece := range expected {
		request.Expected.Pieces = append(request.Expected.Pieces, &accelpb.RangesRequest_Expected_Piece{
			Split: int32(piece.Split), Range: &accelpb.RangesRequest_Range{Offset: piece.Offset, Length: piece.Length},
		})
	}
	reply, err := r.fill(r.ranges, total, &accelpb.Request{Kind: &accelpb.Request_Ranges{Ranges: request}})
	if err != nil {
		return err
	}
	if reply.GetBytes() < int64(total) {
		return ErrUnreadable
	}
	data := r.ranges.data
	for _, part := range ranges {
		data = data[copy(part.Into, data):]
	}
	return nil
}

// Marks implements Host.
func (r *Remote) Marks(node int32, split int) ([]byte, error) {
	request := &accelpb.MarksRequest{Node: node, Split: int32(split)}
	reply, err := r.fill(r.ranges, 0, &accelpb.Request{Kind: &accelpb.Request_Marks{Marks: request}})
	if err != nil {
		return nil, err
	}
	if reply.GetBytes() == 0 {
		return nil, ErrUnreadable
	}
	return r.ranges.data[:reply.GetBytes()], nil
}

// IndexEntry implements Host.
func (r *Remote) IndexEntry(node int32, split int) (int64, string, error) {
	request := &accelpb.EntryRequest{Node: node, Split: int32(split)}
	reply, err := r.fill(r.ranges, 0, &accelpb.Request{Kind: &accelpb.Request_Entry{Entry: request}})
	return reply.GetBytes(), reply.GetFileVersion(), err
}

// hostCall is the scratch memory for the calls of one host expression.
type hostCall struct {
	arguments exporter
	result    *vector.Builder
}

// callee is a call site, or the node of a text scan.
type callee struct{ site, node int32 }

// Call implements Host.
func (r *Remote) Call(site int32, args *vector.Batch, out *vector.Builder) error {
	return r.call(&accelpb.CallRequest{Site: site}, args, out)
}

// Parse implements Host.
func (r *Remote) Parse(node int32, split int, args *vector.Batch, out *vector.Builder) error {
	return r.call(&accelpb.CallRequest{Node: node, Split: int32(split)}, args, out)
}

func (r *Remote) call(request *accelpb.CallRequest, args *vector.Batch, out *vector.Builder) error {
	key := callee{request.GetSite(), request.GetNode()}
	call := r.calls[key]
	if call == nil {
		call = &hostCall{result: vector.NewBuilder(r.regions.mem, out.Type)}
		r.calls[key] = call
	}
	r.arguments.reuse()
	if err := r.arguments.ensure(call.arguments.prepare(r.regions.mem, args)); err != nil {
		return err
	}
	call.arguments.data, call.arguments.used = r.arguments.data, 0
	request.ArgumentsRegion, request.Arguments = r.arguments.region, call.arguments.write()
	reply, err := r.fill(r.results, 0, &accelpb.Request{Kind: &accelpb.Request_Call{Call: request}})
	for _, batch := range reply.GetBatches() {
		rows := int(batch.GetRows())
		out.Append(importColumn(call.result, batch.GetColumns()[0], r.results.data, rows), vector.Iota(rows))
	}
	return err
}
