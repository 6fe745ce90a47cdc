package event

// Usage is the state of a heap's memory at one moment.
type Usage struct {
	// Under G1 the spaces are sets of regions: Start is zero, To is empty, the
	// capacity of Eden and From is their target, and Old's is the rest of the
	// committed heap. Old does not include Humongous.
	Eden, From, To, Old, Humongous Space
	// Young is the range that holds Eden, From and To. Its capacity counts
	// both survivor spaces.
	Young     Space
	Permanent Space
	// External is memory outside the heap that counts against its limit.
	External Bytes
	// Image is the part of External that is the objects of a mapped image.
	Image Bytes
	// Waste is memory that is taken but holds no object, and that new objects cannot use: under
	// G1 the ends of old and humongous regions.
	Waste Bytes
	// Limit is MaxHeap, or what the limit has been set to since.
	Limit Bytes
	// Used and Capacity cover the object heap. As in HotSpot's logs, Capacity
	// leaves out the empty survivor space.
	Used, Capacity Bytes
}

// A Space is one part of a heap.
type Space struct {
	Start    uintptr
	Used     Bytes
	Capacity Bytes // committed
	Reserved Bytes // the most that Capacity can become
	Regions  int   // in use, under G1
}
