// Package tenure gives a Go program managed heaps outside Go's own, each with a
// hard limit, a recoverable out-of-memory error, and one of HotSpot's collectors.
//
// Objects are ordinary Go structs with no Go pointers in them. They refer to each
// other through a [Field]. A program works on them inside [Heap.Do], which hands it
// a [Mutator].
//
// # Safepoints
//
// Collections move objects, and they happen only at safepoints: calls that
// allocate, [Mutator.Poll], [Mutator.Blocking] and [Mutator.Lock], and the like. Each
// says so, and a call that does not is none.
//
// A pointer into the heap, or a view of it, is good until the next safepoint. To
// hold an object across one, keep it in a [Handle], or in a [Global] to outlive Do.
//
// A collection waits for every mutator to reach a safepoint. So code inside Do
// must not block, or call Do again, except under [Mutator.Blocking]; and a long
// loop that allocates nothing should call [Mutator.Poll].
//
// # Failure
//
// An allocation that does not fit unwinds to the nearest [Heap.Do] or [Mutator.Try],
// which returns an error that matches [ErrOutOfMemory]. The heap is whole and
// usable afterwards. No store is undone, so allocate first and link afterwards.
//
// Mistakes that the types cannot stop, such as using a pointer after a safepoint
// or assigning a Field, are found by the command tenurevet before the program runs,
// and by [config.Checks] while it does.
package tenure
