package workload

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/container"
)

type posting[W tenure.Width] struct {
	next        tenure.Slot[posting[W], W]
	file, count int32
}

type index[W tenure.Width] struct {
	postings *tenure.Layout[posting[W]]
	words    tenure.Handle[container.StringMap[tenure.Slot[posting[W], W]]]
}

var inWord = func() (table [256]bool) {
	for b := range table {
		table[b] = b >= 0x80 || b == '_' || '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
	}
	return table
}()

func (x *index[W]) add(m *tenure.Mutator, text tenure.Handle[container.String], file int32) {
	for end := 0; ; {
		m.Reserve(x.postings.Size())
		letters, start := text.Get().View(), end
		for start < len(letters) && !inWord[letters[start]] {
			start++
		}
		for end = start; end < len(letters) && inWord[letters[end]]; {
			end++
		}
		if end == start {
			return
		}
		word := string(letters[start:end])
		if latest := x.words.Get().Get(m, word); latest == nil {
			x.addWord(m, word, file)
		} else if head := latest.Get(m); head.file == file {
			head.count++
		} else {
			p := x.postings.New(m)
			p.next.Set(m, head)
			p.file, p.count = file, 1
			latest.Set(m, p)
		}
	}
}

func (x *index[W]) addWord(m *tenure.Mutator, word string, file int32) {
	m.Scope(func() {
		p := tenure.Keep(m, x.postings.New(m))
		p.Get().file, p.Get().count = file, 1
		x.words.Get().Put(m, word).Set(m, p.Get())
	})
}

func (x *index[W]) checksum(m *tenure.Mutator) (sum int64) {
	for word, latest := range x.words.Get().All(m) {
		for p := latest.Get(m); p != nil; p = p.next.Get(m) {
			sum += 1 + int64(p.count)*int64(len(word))
		}
		m.Poll()
	}
	return sum
}

func regularFiles(root string) (paths []string, err error) {
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			paths = append(paths, path)
		}
		return err
	})
	return paths, err
}

// read returns the contents of a file, by way of a buffer that does not move.
func read(m *tenure.Mutator, path string, buffer *bytes.Buffer) (_ *container.String, err error) {
	largest := min(int64(m.Heap().Config().MaxHeap), tenure.MaxArrayLength)
	m.Blocking(func() {
		var file *os.File
		if file, err = os.Open(path); err != nil {
			return
		}
		buffer.Reset()
		// One byte more than the heap holds is enough to fail on.
		_, err = buffer.ReadFrom(io.LimitReader(file, largest+1))
		err = cmp.Or(err, file.Close())
	})
	if err != nil {
		return nil, err
	}
	return container.NewString(m, buffer.Bytes()), nil
}

func wordIndex[W tenure.Width](heap *tenure.Heap, args *arguments, out io.Writer) (sum int64, err error) {
	root := args.text("PATH")
	postings, err := tenure.LayoutOf[posting[W]](heap)
	if err := cmp.Or(args.done(), err); err != nil {
		return 0, err
	}
	paths, err := regularFiles(root)
	if err != nil {
		return 0, err
	}
	words := 0
	err = heap.Do(func(m *tenure.Mutator) error {
		x := &index[W]{postings, tenure.Keep(m, container.NewStringMap[tenure.Slot[posting[W], W]](m))}
		text := tenure.Keep[container.String](m, nil)
		var buffer bytes.Buffer
		for file, path := range paths {
			contents, err := read(m, path, &buffer)
			if err != nil {
				return err
			}
			text.Set(contents)
			x.add(m, text, int32(file))
		}
		sum, words = x.checksum(m), x.words.Get().Len()
		return nil
	})
	if err == nil {
		_, err = fmt.Fprintf(out, "%d files, %d words\n", len(paths), words)
	}
	return sum, err
}
