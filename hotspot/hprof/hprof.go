// Package hprof writes heap dumps in the HPROF format, which VisualVM and other
// analysers of Java heaps read, and class histograms as jmap prints them.
//
// A Go type appears as a class of the same name. Java has no values within objects, so
// the rest is translated:
//
//	a nested struct, or an array of up to 64 bytes   fields named Pos.X or Kids[1]
//	a larger array within a struct                   an array of its own
//	an array of structs with several fields          an array of references to instances
//	an unsigned number                               the signed one with its bits
//	a Value that is no reference                     a tenure.Int, Float or Constant
//	a Reference or an Ephemeron                      a subclass of Java's of that strength
package hprof

import (
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/inspect"
)

// Options say what to dump or count.
type Options struct {
	// Live runs a full collection first. Otherwise dead objects are included.
	Live bool
	// Gzip is the level at which a dump is compressed, from 1 to 9, or zero for none.
	Gzip int
	// Language is nil for a Go program's heap.
	// [github.com/tenure-gc/tenure/hotspot/java.VM.Language] returns Java's.
	Language inspect.Language
}

// A Result describes a dump that has been written.
type Result struct {
	Bytes   tenure.Bytes
	Elapsed time.Duration
	// Truncated counts the arrays that were cut to the format's limit of 4 GB.
	Truncated int
}

// Dump writes the heap to a new file that only its owner can read. If that fails, the
// error is an [fs.PathError] with the cause, and no file is left. A file that exists is
// never touched, and the error then matches [fs.ErrExist].
//
// The world is stopped until the file is written, and the pause is reported with the
// cause [event.HeapDump]. Dump takes no memory from the heap, and a few megabytes of
// Go's. It is a safepoint.
func Dump(m *tenure.Mutator, path string, o Options) (Result, error) {
	//tenure:ignore dump waits under the Blocking that it is given
	return dump(path, o, m.Blocking, func(f func(*inspect.Snapshot)) { inspect.Stop(m, o.Live, event.HeapDump, f) })
}

// DumpSnapshot is [Dump] for a heap that is stopped already, as it is for
// [inspect.BeforeFull]. It ignores o.Live.
func DumpSnapshot(s *inspect.Snapshot, path string, o Options) (Result, error) {
	return dump(path, o, func(f func()) { f() }, func(f func(*inspect.Snapshot)) { f(s) })
}

// dump opens and closes the file under blocking, and writes it under stopped.
func dump(path string, o Options, blocking func(func()), stopped func(func(*inspect.Snapshot))) (r Result, err error) {
	start := time.Now()
	if o.Gzip < 0 || o.Gzip > gzip.BestCompression {
		return Result{}, &fs.PathError{Op: "dump", Path: path, Err: fmt.Errorf("Compression level out of range (1-9): %d", o.Gzip)}
	}
	var file *os.File
	// A safepoint may unwind, at an interrupt.
	defer func() {
		if file != nil {
			_ = finish(file, errors.ErrUnsupported)
		}
	}()
	blocking(func() { file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600) })
	if err != nil {
		return Result{}, err
	}
	var sink destination = &plainFile{File: file}
	if o.Gzip != 0 {
		sink = newCompressor(file, o.Gzip)
	}
	stopped(func(s *inspect.Snapshot) { r.Truncated, err = write(sink, inspect.Describe(s, o.Language)) })
	blocking(func() {
		size, unknown := file.Seek(0, io.SeekEnd)
		r.Bytes, file, err = tenure.Bytes(size), nil, finish(file, cmp.Or(err, unknown))
	})
	if err != nil {
		return Result{}, err
	}
	r.Elapsed = time.Since(start)
	return r, nil
}

// finish closes a dump, and removes it unless all went well.
func finish(file *os.File, err error) error {
	if err = cmp.Or(err, file.Close()); err == nil {
		return nil
	}
	if _, named := errors.AsType[*fs.PathError](err); !named {
		err = &fs.PathError{Op: "dump", Path: file.Name(), Err: err}
	}
	if left := os.Remove(file.Name()); left != nil && !errors.Is(left, fs.ErrNotExist) {
		return fmt.Errorf("%w; %w", err, left)
	}
	return err
}

// maxWorkers is more than it takes to keep one file busy.
const maxWorkers = 4

func workerCount() int { return min(runtime.GOMAXPROCS(0), maxWorkers) }
