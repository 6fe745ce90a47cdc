// Package inspect is what tools use to look inside a heap. A program that only keeps its
// data in one needs nothing here.
//
// [Stop] stops the world and gives a [Snapshot]: the bytes of every object, and the roots.
// [Describe] adds a [Model] of them in Java's terms, which are those of heap dumps and class
// histograms: classes, fields, threads and roots. A [Language] that lives in the heap
// describes its own layouts, and classes are made up for the others from their Go types.
//
// [FastPaths] is for a compiler that allocates, stores and polls in machine code of its own.
package inspect
