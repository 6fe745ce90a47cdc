package rooting

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// primitives are the functions inside Tenure at which a thread can be stopped. What
// leads to one of them is a safepoint, so a new function of the API needs no entry.
var primitives = map[string]safepoint{
	apiPath + "/internal/heap/safepoint.World.Leave": always,
	apiPath + "/internal/heap/safepoint.World.Yield": always,
	apiPath + "/internal/gc.Instance":                unreserved,
	apiPath + "/internal/gc.InstanceSlow":            unreserved,
	apiPath + "/internal/gc.ArraySlow":               unreserved,
	apiPath + "/internal/gc.Array":                   unreserved,
}

// callbacks says how the API runs the functions that it is given. One that is not
// here is taken to be kept for later.
var callbacks = map[string]param{
	"Heap.Do":          {Called: true, Where: inDo, Retained: only(0)},
	"Heap.DoContext":   {Called: true, Where: inDo, Retained: only(0)},
	"Mutator.Scope":    {Called: true, Where: inScope},
	"Mutator.Try":      {Called: true, Where: inScope, Catches: true, Retained: only(0)},
	"Scope":            {Called: true, Where: inScope, Returned: true, Retained: only(0)},
	"Mutator.Blocking": {Called: true, Where: outside, Preceded: true},
	"Critical":         {Called: true, Where: outside, Preceded: true},
	"Stop":             {Called: true, Where: outside, Preceded: true}, // of package inspect
	"Cursor.Loop":      {Called: true, Where: inScope, Args: []result{{Heap: true}}},
	"WeakTable.Find":   {Called: true, Repeats: true, Args: []result{{Heap: true}}, Spans: "its place in the table"},
	"Mutator.Walk":     {Called: true, Repeats: true, Preceded: true},
}

// waiting lists the calls besides Do that wait for mutators, or for a disk.
var waiting = []string{"Heap.Close", "Heap.Flush", "Heap.SetLimit", "Heap.Trim", "Image.Save", "OpenImage"}

func isRuntime(pkg *types.Package) bool { return strings.HasPrefix(pkg.Path(), apiPath+"/internal/") }

func summarizeAPI(pass *analysis.Pass) {
	for fn, e := range effectsOf(pass) {
		if fn.Exported() {
			s := newSummary(fn.Signature())
			s.Safepoint = e.Safepoint
			describeAPI(fn, s)
			pass.ExportObjectFact(fn, s)
		}
	}
}

// describeAPI completes the summary of a function of the API from its signature.
func describeAPI(fn *types.Func, s *summary) {
	name, sig := funcName(fn), fn.Signature()
	callback, hasCallback := callbacks[name]
	switch {
	case callback.Where == inDo, slices.Contains(waiting, name):
		s.Safepoint, s.Waits = never, name
	case !takes(sig, isMutator):
		s.Safepoint = never // it can only have started a collector's own thread
	case callback.Where == inScope:
		s.Safepoint = never // Try polls, but only to raise an interrupt again
	}
	s.Reserves, s.Trailing = name == "Mutator.Reserve", s.Safepoint != never

	for i := range s.Results {
		t := sig.Results().At(i).Type()
		elem, r := pointee(t), &s.Results[i]
		generic := elem != nil && isTypeParam(elem)
		// Int, Float and Constant make a Value from nothing that could be an object.
		r.Heap = generic || pointsIn(t) && takes(sig, func(t types.Type) bool { _, basic := t.(*types.Basic); return !basic })
		r.Inside = generic && (isScalar(elem) || name == "Array.At" || name == "Tailed.At") || elem != nil && isAPI(elem, "Slot", "ValueField")
		r.Handle = holdsHandle(t) && !isAPI(t, "Cursor")
		if name == "Pull" {
			r.Func = &summary{Safepoint: always, Trailing: true} // whatever the coroutine does
		}
		if isFunc(t) && name == "WeakTable.All" {
			r.Func = &summary{Params: []param{{Called: true, Where: inScope, Repeats: true, Args: []result{{Heap: true}, {Heap: true}}}}}
		}
		s.Keeps = s.Keeps || r.Handle
	}
	for i, v := range paramsOf(sig) {
		t, p := v.Type(), &s.Params[i]
		switch elem := pointee(t); {
		case v == sig.Recv():
			p.Unread = isValue(t) && len(s.Results) > 0 && !s.Results[0].Heap
		case isFunc(t) && hasCallback:
			*p = callback
		case isFunc(t), isTypeParam(t) && !isScalar(t) && name != "Pack":
			p.Escapes = true
		case elem != nil:
			p.Whole = isAPI(elem, "Object") || isTypeParam(elem) && !isScalar(elem)
		}
	}
}

// isScalar reports whether t is a type parameter that admits only scalars.
func isScalar(t types.Type) bool {
	p, ok := types.Unalias(t).(*types.TypeParam)
	return ok && isAPI(p.Constraint(), "Scalar")
}
