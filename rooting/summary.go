package rooting

import (
	"fmt"
	"go/types"
	"iter"
	"math/bits"
	"slices"
)

// A summary is what a caller needs to know about a function. Its fields are
// exported for gob.
type summary struct {
	Safepoint safepoint // on the paths that return
	Throws    bool      // it may reach one even on a path that ends in a panic
	Recovers  bool      // it calls recover
	Trailing  bool      // one may come after its last call of a parameter
	Reserves  bool      // it returns with a reservation that nothing has used
	Reserved  bool      // it is marked //tenure:reserved
	Waits     string    // what it waits for, unless that has been reported
	InsideDo  bool      // it takes a mutator, or calls a function that does, so it runs only there
	Keeps     bool      // it makes a handle in its caller's scope

	foreign bool // it knows nothing of Tenure

	Params  []param // the receiver is the first
	Results []result
}

func (*summary) AFact() {}

func (s *summary) String() string {
	return fmt.Sprintf("safepoint=%v waits=%q keeps=%t", s.Safepoint, s.Waits, s.Keeps)
}

// A safepoint says whether a call may move objects.
type safepoint uint8

const (
	never      safepoint = iota
	unreserved           // only by allocating, so not under a reservation
	always
)

func (s safepoint) String() string { return [...]string{"never", "unreserved", "always"}[s] }

// A param says what a function does with an argument.
type param struct {
	Unread   bool   // it looks at the tag of a Value, and not at the object
	Whole    bool   // it must be a whole object
	Escapes  bool   // it is stored in Go memory, or run later
	UsedPast string // it is used after this safepoint

	// For a Value: it is no reference if the function's last result is true, or false.
	PlainIfTrue, PlainIfFalse bool

	// For a function:
	Called    bool
	Where     context
	Repeats   bool
	Preceded  bool     // a safepoint may come before a call
	Spans     string   // this pointer or lock is held across a call
	SpansArgs paramSet // and so are these arguments
	Args      []result // what it is called with
	Catches   bool     // the call returns even if it unwinds
	Returned  bool     // its result is the function's own
	Retained  paramSet // these of its results may outlast the call
}

// A context is where a function runs, as seen from the call that it was passed to.
type context uint8

const (
	inPlace context = iota
	inScope
	inDo
	outside
)

// A result describes a value that a function hands out.
type result struct {
	Heap, Inside, Handle bool
	Generic              bool // its type is not known to the function
	Depths               depths
	From                 paramSet
	Guessed              bool     // From goes by the signature alone
	Func                 *summary // if it is a function
}

// A paramSet is a set of parameters, by index. Those past 63 are left out.
type paramSet uint64

func only(index int) paramSet { return 1 << index }

func (s paramSet) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for s != 0 && yield(bits.TrailingZeros64(uint64(s))) {
			s &= s - 1
		}
	}
}

func newSummary(sig *types.Signature) *summary {
	s := &summary{InsideDo: takes(sig, isMutator), Params: make([]param, len(paramsOf(sig)))}
	for v := range sig.Results().Variables() {
		s.Results = append(s.Results, result{Generic: has(v.Type(), isTypeParam)})
	}
	return s
}

// paramsOf returns the receiver, if any, and the parameters.
func paramsOf(sig *types.Signature) (params []*types.Var) {
	if sig.Recv() != nil {
		params = append(params, sig.Recv())
	}
	for p := range sig.Params().Variables() {
		params = append(params, p)
	}
	return params
}

// bound returns the summary of a method whose receiver is not among the arguments.
func (s *summary) bound() *summary {
	b := *s
	b.Params, b.Results = slices.Clone(s.Params[min(1, len(s.Params)):]), nil
	for i := range b.Params {
		b.Params[i].SpansArgs >>= 1
	}
	for _, r := range s.Results {
		r.From >>= 1
		b.Results = append(b.Results, r)
	}
	return &b
}

// param returns what is known of a parameter, which may be nothing.
func (s *summary) param(i int) param {
	if i < len(s.Params) {
		return s.Params[i]
	}
	return param{}
}

// A rootedFact marks a field or variable that a root provider visits.
type rootedFact struct{}

func (*rootedFact) AFact()         {}
func (*rootedFact) String() string { return "rooted" }
