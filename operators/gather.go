package operators

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"accel/memory"
	"accel/operators/op"
	"accel/substrait"
	"accel/vector"
)

// workerBytes is the memory that must be free for each worker that starts.
const workerBytes = 64 << 20

// gather is the operator of a substrait.Gather. It starts an op.Team, and passes on the workers' batches without a
// copy: a worker waits until its batch has been used.
//
// The workers get their memory from the gather's own account, so they count against the query's limit. The tables that
// they share cannot spill. So until the first batch, by which time those tables are complete, the workers must leave a
// fifth of the memory free. If they need more, or fail in any other way, the gather drops them and runs the
// serial plan. That spills, and raises only the errors that a query on one core would.
type gather struct {
	env *op.Env
	rel *substrait.Gather
	// serial is set if the serial plan has taken over.
	serial *Tree

	team *op.Team
	// stop cancels the workers, and closes the channel dismissed.
	stop      func()
	dismissed chan struct{}
	exited    sync.WaitGroup
	running   int
	results   chan workerResult
	// lender resumes the worker whose batch was returned last. It is nil until the first batch.
	lender chan struct{}

	mem    *memory.Consumer
	source *workerMemory
}

// workerResult is a worker's next batch, or else its end.
type workerResult struct {
	batch  *vector.Batch
	resume chan struct{}
	err    error
	// bug describes a panic, which the gather repeats on the query's own goroutine.
	bug string
}

func newGather(env *op.Env, rel *substrait.Gather) *gather {
	return &gather{env: env, rel: rel, mem: env.NewConsumer(nil)}
}

// Next implements op.Operator.
func (g *gather) Next() (*vector.Batch, error) {
	if g.team == nil && g.serial == nil {
		if err := g.start(); err != nil {
			return nil, err
		}
	}
	if g.serial != nil {
		return g.serial.Rows.Next()
	}
	batch, err := g.receive()
	if batch != nil {
		return batch, nil
	}
	g.disband()
	if err == nil || g.lender != nil || g.env.Context.Err() != nil {
		return nil, err
	}
	if err := g.runSerially(); err != nil {
		return nil, err
	}
	return g.Next()
}

// start starts as many workers as there is memory for, or else the serial plan.
func (g *gather) start() error {
	size := g.rel.Parallelism
	for ; size.Workers > 1; size.Workers-- {
		if fits, err := g.mem.TryReserve(int64(size.Workers) * workerBytes); err != nil {
			return err
		} else if fits {
			break
		}
	}
	if g.env.Memory.Trim(); size.Workers < 2 {
		return g.runSerially()
	}
	ctx, cancel := context.WithCancel(g.env.Context)
	g.dismissed = make(chan struct{})
	g.stop = sync.OnceFunc(func() {
		cancel()
		close(g.dismissed)
	})
	g.source = &workerMemory{ctx: ctx, requests: make(chan memoryRequest)}
	g.team, g.running = op.NewTeam(ctx, size, g.source), size.Workers
	g.results = make(chan workerResult, 2*size.Workers) // No send blocks: each worker has one batch out, and one end.
	g.env.Metrics["workers"] += int64(size.Workers)
	for range size.Workers {
		task := g.env.ForWorker(ctx, g.team)
		g.exited.Go(func() { g.results <- g.work(task) })
	}
	return nil
}

func (g *gather) runSerially() (err error) {
	g.env.Metrics["serial_runs"]++
	g.serial, err = Build(g.env.Task, g.rel.Serial)
	return err
}

// work is the body of a worker.
func (g *gather) work(task *op.Task) (end workerResult) {
	debug.SetPanicOnFault(true)
	defer func() {
		if cause := recover(); cause != nil {
			end.bug = fmt.Sprintf("%v\n%s", cause, debug.Stack())
		}
	}()
	defer task.Memory.Close()
	defer task.Spill.Close()
	tree, err := Build(task, g.rel.Parallel)
	defer tree.Close() //nolint:staticcheck // A tree that failed to build must be closed too.
	for resume := make(chan struct{}, 1); err == nil; {
		var batch *vector.Batch
		if batch, err = tree.Rows.Next(); batch == nil {
			break
		}
		g.results <- workerResult{batch: batch, resume: resume}
		// Even a cancelled query may still be reading the batch, so only the gather may end this wait.
		select {
		case <-resume:
		case <-g.dismissed:
			err = context.Canceled
		}
	}
	return workerResult{err: err}
}

// receive serves the workers until one has a batch or fails, or all have ended.
func (g *gather) receive() (*vector.Batch, error) {
	if g.lender != nil {
		g.lender <- struct{}{}
	}
	for g.running > 0 {
		g.mem.Charge(-g.source.released.Swap(0))
		select {
		case request := <-g.source.requests:
			request.reply <- g.grant(request.bytes)
		case result := <-g.results:
			switch {
			case result.bug != "":
				panic(result.bug)
			case result.batch != nil:
				g.lender = result.resume
				return result.batch, nil
			case result.err != nil:
				return nil, result.err
			}
			g.running--
		}
	}
	return nil, nil
}

// grant returns how much of a worker's request for n bytes it gets: all or nothing. After the first batch, it makes the
// query's other operators spill if need be.
func (g *gather) grant(n int64) memoryReply {
	g.mem.Charge(-g.source.released.Swap(0))
	defer g.env.Memory.Trim()
	fits, err := g.mem.TryReserve(n + (g.mem.Used()+n)/4)
	if !fits && err == nil && g.lender != nil {
		err = g.mem.Reserve(n)
		fits = err == nil
	}
	if exhausted := (*memory.ExhaustedError)(nil); !fits && (err == nil || errors.As(err, &exhausted)) {
		return memoryReply{}
	} else if err != nil {
		return memoryReply{err: err}
	}
	g.mem.Charge(n)
	return memoryReply{bytes: n}
}

// disband stops the workers, and frees all their memory.
func (g *gather) disband() {
	if g.team == nil {
		return
	}
	g.stop()
	g.exited.Wait()
	g.team.Close()
	g.mem.FreeAll()
}

// Close implements op.Operator.
func (g *gather) Close() {
	g.disband()
	if g.serial != nil {
		g.serial.Close()
	}
}

// workerMemory is the memory.Source of a gather's workers. An account is not safe for concurrent use, so the gather's
// own goroutine serves the requests, whenever it waits for a batch.
type workerMemory struct {
	ctx      context.Context
	requests chan memoryRequest
	released atomic.Int64
}

type memoryRequest struct {
	bytes int64
	reply chan memoryReply
}

type memoryReply struct {
	bytes int64
	err   error
}

func (m *workerMemory) Acquire(n int64) (int64, error) {
	request := memoryRequest{n, make(chan memoryReply, 1)}
	select {
	case m.requests <- request:
	case <-m.ctx.Done():
		return 0, context.Cause(m.ctx)
	}
	select {
	case reply := <-request.reply:
		return reply.bytes, reply.err
	case <-m.ctx.Done():
		return 0, context.Cause(m.ctx)
	}
}

func (m *workerMemory) Release(n int64) { m.released.Add(n) }

// oneWorker is the operator of a substrait.OneWorker.
type oneWorker struct {
	env     *op.Env
	input   op.Operator
	claimed bool
}

// Next implements op.Operator.
func (o *oneWorker) Next() (*vector.Batch, error) {
	if !o.claimed && op.TeamState[atomic.Bool](o.env).Swap(true) {
		return nil, nil
	}
	o.claimed = true
	return o.input.Next()
}

func (o *oneWorker) Close()                                   {}
func (o *oneWorker) PushFilter(column int, keys op.KeyFilter) { op.PushFilter(o.input, column, keys) }
func (o *oneWorker) SizeHint() int64                          { return op.SizeHint(o.input) }
