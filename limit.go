package tenure

// SetLimit changes the heap's limit, which starts as MaxHeap and is rounded up as that is. It
// can go from 2 MB to [config.Config.Ceiling], so a full heap can be lent room to clean up.
//
// Lowering it collects if need be. If the live data does not fit, the error matches
// [ErrOutOfMemory], and the limit stays. Like [Heap.Do], SetLimit must not be called inside Do,
// except under [Mutator.Blocking].
func (h *Heap) SetLimit(limit Bytes) error {
	return h.Do(func(m *Mutator) error { return h.core.SetLimit(&m.t, limit) })
}

// Trim runs a full collection and gives the system all memory that holds nothing, down to a
// MinHeap that the Config has set. It is for a heap that is about to be idle. Like [Heap.Do], it
// must not be called inside Do, except under [Mutator.Blocking].
func (h *Heap) Trim() error {
	return h.Do(func(m *Mutator) error {
		h.core.Trim(&m.t)
		return nil
	})
}
