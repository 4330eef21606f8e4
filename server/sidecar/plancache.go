package sidecar

import (
	"sync"
	"time"
	"unsafe"

	"accel/proto/accelpb"
	"accel/rewrite"
	"accel/substrait"
)

const (
	// minSharedPlanBytes is the size from which a plan is cached. A smaller plan is quick enough to decode in every
	// task.
	minSharedPlanBytes = 32 << 10
	// planRetention is how long a plan stays cached after a task ends. It covers the gap until the stage's next task.
	planRetention = 2 * time.Second
)

// planCache decodes and rewrites the plans of fragments. All the tasks of a stage send the same bytes, so a large plan,
// such as one with an IN list of 100,000 values, is prepared once and shared between them. The zero value is ready for
// use.
type planCache struct {
	mu     sync.Mutex
	shared map[planKey]*sharedPlan
}

// planKey includes the settings because they decide which rewrites run. The field plan refers to a message's bytes.
type planKey struct{ settings, plan string }

type sharedPlan struct {
	prepare func() (substrait.Rel, error)
	// users counts the tasks that are running the plan, or that ended less than planRetention ago.
	users int
}

// get returns the plan to run, and a function to call when the run has ended.
func (p *planCache) get(start *accelpb.Start) (_ substrait.Rel, done func(), _ error) {
	if len(start.GetPlan()) < minSharedPlanBytes {
		root, err := prepare(start)
		return root, func() {}, err
	}
	key := planKey{start.GetSettings().String(), unsafe.String(&start.GetPlan()[0], len(start.GetPlan()))}
	plan := p.ref(key, start)
	root, err := plan.prepare()
	return root, func() { time.AfterFunc(planRetention, func() { p.unref(key) }) }, err
}

func (p *planCache) ref(key planKey, start *accelpb.Start) *sharedPlan {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shared == nil {
		p.shared = map[planKey]*sharedPlan{}
	}
	if p.shared[key] == nil {
		p.shared[key] = &sharedPlan{prepare: sync.OnceValues(func() (substrait.Rel, error) { return prepare(start) })}
	}
	p.shared[key].users++
	return p.shared[key]
}

func (p *planCache) unref(key planKey) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shared[key].users--; p.shared[key].users == 0 {
		delete(p.shared, key)
	}
}

func prepare(start *accelpb.Start) (substrait.Rel, error) {
	root, err := substrait.Decode(start.GetPlan())
	if err != nil {
		return nil, err
	}
	return rewrite.Apply(root, rewrite.Spark, start.GetSettings()), nil
}
