package cache

// A pool has the pages that no shard owns, and decides whose entries go when there are none.
// Its lock is taken after a shard's.
type pool struct {
	mu   lock
	free []pageID
	// The pages from made up to limit have no block yet.
	made, limit int
	// turns has a shard's number for each page that its queue of a kind has filled, in that
	// order. Cleaning by turns makes all those queues act as one.
	turns [queueKinds][]uint16
	// These add up the shards' queues, give or take a page for each.
	size, garbage [queueKinds]int
}

// available returns how many pages can be taken.
func (p *pool) available() int { return len(p.free) + p.limit - p.made }

// hear takes a shard's news and surplus pages, and reports whether there were any of those.
func (p *pool) hear(s *shard, number int) (gained bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for kind := range s.queues {
		q := &s.queues[kind]
		for ; q.filled > 0; q.filled-- {
			p.turns[kind] = append(p.turns[kind], uint16(number))
		}
		p.size[kind] += q.size - q.toldSize
		p.garbage[kind] += q.garbage - q.toldGarbage
		q.toldSize, q.toldGarbage = q.size, q.garbage
	}
	surplus := max(0, s.surplus(0))
	p.free = append(p.free, s.giveUp(surplus)...)
	if cap(s.spare) > 4*blockPages {
		s.spare = append([]pageID(nil), s.spare...) // a large entry has passed through
	}
	return surplus > 0
}

// hasNews reports whether the pool should hear from a shard.
func (s *shard) hasNews() bool {
	a, b := &s.queues[probation], &s.queues[established]
	return a.filled+b.filled > 0 || a.garbage-a.toldGarbage+b.garbage-b.toldGarbage >= pageSize || s.surplus(0) > 0
}

func (p *pool) totals() (size, garbage int) {
	return p.size[probation] + p.size[established], p.garbage[probation] + p.garbage[established]
}

// isLittered reports whether there is so much garbage that it should be cleaned out before room
// runs short. The cache then stays small while it holds little, and no one Set has to pass a
// long run of live entries to get at the garbage behind them.
func (p *pool) isLittered(shards int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	size, garbage := p.totals()
	unreachable := shards * 4 * pageSize // in pages that are not full, or not yet heard of
	return garbage > size/4 && garbage > min(size-garbage, p.available()*pageSize)+unreachable
}

// nextTurn returns the queue to clean, unless no page is full. If compact is set, the queues
// have enough garbage that nothing need be evicted.
func (p *pool) nextTurn() (shard int, kind queueKind, compact, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	size, garbage := p.totals()
	compact = garbage > size/4
	if compact && p.garbage[established] > p.garbage[probation] || !compact && p.size[probation] <= size/10 {
		kind = established
	}
	if len(p.turns[kind]) == 0 {
		kind, compact = established-kind, false
	}
	if len(p.turns[kind]) == 0 {
		return 0, 0, false, false
	}
	shard, p.turns[kind] = int(p.turns[kind][0]), p.turns[kind][1:]
	return shard, kind, compact, true
}
