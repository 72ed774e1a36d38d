package claude

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/turnout-go/turnout/providers/internal/cli"
)

// A pool keeps an instance's warm processes. It starts one only for a call that
// needs it.
type pool struct {
	config     Config
	memory     *memoryBudget
	start      func(ctx context.Context, schema string) (*session, error)
	handshakes cli.Handshakes
	keepers    sync.WaitGroup

	mu      sync.Mutex
	members []*member // the least recently used first
	closed  bool
}

// A member is a place in the pool. One goroutine, its keeper, owns its process
// and lends it to one call at a time.
type member struct {
	// schema is fixed when a process starts.
	schema string
	evict  context.CancelFunc

	lend     chan *session
	giveBack chan bool // whether the process is fit for another call
	gone     chan struct{}
	// failedToStart may be read once gone is closed.
	failedToStart bool

	// Guarded by pool.mu.
	claimed, clean bool
}

// use lends work a clean process, which work reports fit for another call or
// not. It returns [cli.ErrNotSent] at once if the pool is full of busy ones.
func (p *pool) use(ctx context.Context, schema string, work func(*session) (fit bool)) error {
	for m := p.claim(schema); m != nil; m = p.claim(schema) {
		select {
		case s := <-m.lend:
			fit := false
			defer func() { p.release(m, fit) }()
			fit = work(s)
			return nil
		case <-m.gone:
			if m.failedToStart {
				return cli.ErrNotSent
			}
		case <-ctx.Done():
			p.update(func() { m.claimed = false })
			return context.Cause(ctx)
		}
	}
	return cli.ErrNotSent
}

func (p *pool) claim(schema string) *member {
	p.mu.Lock()
	defer p.mu.Unlock()

	// The most recently used, so that those not needed grow idle and end.
	var best *member
	for _, m := range p.members {
		if !m.claimed && m.schema == schema && (best == nil || m.clean || !best.clean) {
			best = m
		}
	}
	if best == nil {
		best = p.add(schema)
	}
	if best != nil {
		best.claimed = true
	}
	return best
}

// add starts a member, if need be in the place of one with another schema.
func (p *pool) add(schema string) *member {
	if p.closed || !p.handshakes.WorthTrying() {
		return nil
	}
	var evicted *member
	if len(p.members) >= *p.config.Warm || !p.memory.reserve() {
		position := slices.IndexFunc(p.members, func(m *member) bool { return !m.claimed })
		if position < 0 {
			return nil
		}
		evicted = p.members[position]
		evicted.evict()
		p.members = slices.Delete(p.members, position, position+1)
	}

	ctx, evict := context.WithCancel(context.Background())
	m := &member{schema: schema, evict: evict, lend: make(chan *session), giveBack: make(chan bool, 1), gone: make(chan struct{})}
	p.members = append(p.members, m)
	p.keepers.Go(func() {
		defer p.remove(m)
		if evicted != nil {
			<-evicted.gone
		}
		p.keep(ctx, m)
	})
	return m
}

// keep runs a member's process from its start to its end.
func (p *pool) keep(ctx context.Context, m *member) {
	s, err := p.start(ctx, m.schema)
	if ctx.Err() == nil {
		p.handshakes.Record(err == nil)
	}
	if err != nil {
		m.failedToStart = true
		return
	}
	defer s.Close()

	retireAt := time.Now().Add(p.config.WarmAge)
	for calls := 1; ; calls++ {
		p.update(func() { m.clean = true })
		select {
		case m.lend <- s:
		case <-time.After(min(p.config.WarmIdle, max(time.Until(retireAt), time.Second))):
			return
		case <-s.Exited():
			return
		case <-ctx.Done():
			return
		}
		fit := false
		select {
		case fit = <-m.giveBack:
		case <-ctx.Done():
		}
		worn := calls >= p.config.WarmCalls || time.Now().After(retireAt)
		if !fit || worn || s.wipe(ctx) != nil {
			return
		}
	}
}

// release leaves the wipe to the keeper. A process that is not fit has gone when
// it returns, so that the lane's next call does not run beside it.
func (p *pool) release(m *member, fit bool) {
	if !fit {
		m.giveBack <- false
		<-m.gone
		return
	}
	p.update(func() {
		m.claimed, m.clean = false, false
		p.members = append(slices.DeleteFunc(p.members, func(other *member) bool { return other == m }), m)
	})
	m.giveBack <- true
}

func (p *pool) remove(m *member) {
	m.evict()
	p.update(func() {
		// An evicted member has passed its memory on.
		if position := slices.Index(p.members, m); position >= 0 {
			p.members = slices.Delete(p.members, position, position+1)
			p.memory.free()
		}
	})
	close(m.gone)
}

func (p *pool) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}

// close ends every process, and waits for that until ctx ends.
func (p *pool) close(ctx context.Context) error {
	p.update(func() {
		p.closed = true
		for _, m := range p.members {
			m.evict()
		}
	})
	return cli.Await(ctx, &p.keepers)
}
