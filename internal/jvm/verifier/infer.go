package verifier

// infer finds the types by data flow, keeping a state only where paths meet.
func (m *machine) infer() {
	m.checkHandlers()
	n := len(m.body.Instructions)
	meets, pending, states := make([]bool, n), make([]bool, n), make([]*state, n)
	for _, in := range m.body.Instructions {
		for target := range m.body.Targets(in) {
			meets[target] = true
		}
	}
	for _, h := range m.body.Handlers {
		meets[h.Target] = true
	}
	next := 0 // nothing before it is pending; going in order needs the fewest visits
	jump := func(target int) {
		if states[target] == nil {
			states[target] = m.clone()
		} else if !m.mergeInto(states[target]) {
			return
		}
		pending[target], next = true, min(next, target)
	}
	for jump(0); next < n; {
		if !pending[next] {
			next++
			continue
		}
		pending[next] = false
		m.restore(states[next])
		for m.at = next; ; m.at++ {
			m.record()
			if !m.advance(jump) {
				break
			}
			if meets[m.at+1] {
				jump(m.at + 1)
				break
			}
		}
	}
}

func (m *machine) mergeInto(s *state) (changed bool) {
	if len(s.slots) != len(m.slots) {
		reject("Inconsistent stack height")
	}
	changed = m.unconstructed && !s.unconstructed
	s.unconstructed = s.unconstructed || changed
	for i, old := range s.slots {
		if old != m.slots[i] {
			s.slots[i] = m.join(old, m.slots[i])
			changed = changed || s.slots[i] != old
		}
	}
	return changed
}

// record overwrites what earlier visits saw; the last one sees the fixed point.
func (m *machine) record() {
	if m.frames == nil {
		return
	}
	if m.frames[m.at] == nil {
		m.frames[m.at] = make([]Kind, len(m.slots))
	}
	for i, t := range m.slots {
		m.frames[m.at][i] = t.kind()
	}
}
