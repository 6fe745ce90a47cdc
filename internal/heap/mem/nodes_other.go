//go:build !linux

package mem

func findNodes() *Nodes          { return nil }
func currentNode() int           { return 0 }
func (*Nodes) interleave(Range)  {}
func (*Nodes) prefer(Range, int) {}
