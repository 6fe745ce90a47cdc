package parse

import "time"

// Unknown stands for a size or a time that the log does not give.
const Unknown = -1

// Bytes is a size, or Unknown.
type Bytes int64

// A Kind says what a pause did.
type Kind uint8

const (
	Young Kind = iota
	Mixed
	Full
	InitialMark // G1 has none: it begins to mark in a Young pause
	Remark
	Cleanup
	Other
	Relocation  // ZGC and Shenandoah begin or end moving objects
	Degenerated // Shenandoah finishes a cycle with the world stopped
	Kinds       // how many kinds of pause there are

	// Cycle is no pause, and has no length. It gives the sizes at the end of a cycle of
	// ZGC or Shenandoah.
	Cycle = Kinds
)

func (k Kind) String() string {
	return [...]string{"Young", "Mixed", "Full", "Initial mark", "Remark", "Cleanup", "Other", "Relocation", "Degenerated", "Cycle"}[k]
}

// Trouble is a set of things that went wrong in a pause.
type Trouble uint8

const (
	PromotionFailed Trouble = 1 << iota
	ConcurrentModeFailure
	EvacuationFailed
)

// A Change is how much of a space was in use on either side of a pause.
type Change struct{ Before, After Bytes }

var noChange = Change{Unknown, Unknown}

func (c Change) Known() bool { return c.Before != Unknown }

// Spaces is what a pause says of the heap's parts. Under G1, it goes by whole regions.
type Spaces struct {
	Young          Change
	Old, Metaspace Bytes // in use afterwards
}

// A Moment is when something began, and where the log says so.
type Moment struct {
	// At is counted from the start of the log, with its runs laid end to end. From pause
	// to pause it never decreases. It means nothing if [Facts.Untimed].
	At     time.Duration
	Uptime time.Duration // or Unknown
	Date   time.Time     // or zero

	Piece, Line int // which call of [Parser.Read], from 0, and where in it, from 1
}

// A Pause is one collection, or one other step that stops the world.
type Pause struct {
	ID      int64 // its number in a unified log, or Unknown
	Kind    Kind
	Trouble Trouble
	Cause   string // empty if the log names none
	Length  time.Duration
	Moment
	RunAt time.Duration // where its run begins, on the axis of At

	Heap     Change // unknown for the pauses of CMS's cycle, which free nothing
	Young    Change // unknown under G1
	Spaces   Spaces
	Capacity Bytes
	Promoted Bytes // known only for a Young pause that succeeded

	// First marks the first pause of a run in the log, and FromStart one that is
	// also the first of its process. AfterGap marks one with others lost before it.
	First, FromStart, AfterGap bool

	// Safepoints counts the lines of -Xlog:safepoint so far. In a log that has
	// them, pauses with equal counts were one stop to the program.
	Safepoints int
}

// Facts is what a log says besides its pauses.
type Facts struct {
	Collectors []string // as named, or as the pauses betray
	Version    string
	Flags      string // the command line, if the log has it
	MaxHeap    Bytes
	RegionSize Bytes // or 0
	RAM        Bytes // or 0
	Unified    bool  // some pauses are in -Xlog's format
	Legacy     bool  // some are in JDK 8's

	Runs    int // that have a pause or a span
	Elapsed time.Duration
	Untimed bool // some run has no time stamps

	Continues   bool // the log begins after a rotation, or lacks its first collections
	CutOff      bool // it ends within a pause's record
	Damaged     int  // records elsewhere that could not be read
	Missing     int  // collections that the numbering skips
	OutOfMemory int  // lines that report an OutOfMemoryError for the heap
	Refused     int  // allocations that had to wait for Shenandoah to collect
}
