package trace

import "github.com/tenure-gc/tenure/internal/heap/mem"

// atHome is a copier's part in keeping survivors on their NUMA nodes. It has a survivor
// buffer for each node. That of the last object copied is copier.young, so the fast loop
// needs only to leave when an object is from another.
type atHome struct {
	home   int
	parked []mem.Range // nil unless the evacuation has SurvivorBufferOn
}

func (w *copier) isAway(obj mem.Addr) bool {
	return w.parked != nil && w.e.heap.Homes.Of(obj) != w.home
}

func (w *copier) goHome(obj mem.Addr) {
	w.parked[w.home], w.home = w.young, w.e.heap.Homes.Of(obj)
	w.young, w.parked[w.home] = w.parked[w.home], mem.Range{}
}
