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
)

// The index has the objects of Java's HashMap<String, Posting>.

type word[W tenure.Width] struct {
	letters tenure.Slot[tenure.Array[byte], W]
	hash    uint32
}

type posting[W tenure.Width] struct {
	next        tenure.Slot[posting[W], W]
	file, count int32
}

type bucket[W tenure.Width] struct {
	word     tenure.Slot[word[W], W]
	postings tenure.Slot[posting[W], W]
	next     tenure.Slot[bucket[W], W]
	hash     uint32
}

type index[W tenure.Width] struct {
	texts       *tenure.ArrayLayout[byte]
	words       *tenure.Layout[word[W]]
	postings    *tenure.Layout[posting[W]]
	buckets     *tenure.Layout[bucket[W]]
	tables      *tenure.ArrayLayout[tenure.Slot[bucket[W], W]]
	size        int
	largestFile int64
}

// The handles of an index that is being built.
type handles[W tenure.Width] struct {
	table   tenure.Handle[tenure.Array[tenure.Slot[bucket[W], W]]]
	text    tenure.Handle[tenure.Array[byte]]
	letters tenure.Handle[tenure.Array[byte]]
}

var inWord = func() (table [256]bool) {
	for b := range table {
		table[b] = b >= 0x80 || b == '_' || '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
	}
	return table
}()

// addText adds the words of h.text.
func (x *index[W]) addText(m *tenure.Mutator, h *handles[W], file int32) {
	for end := 0; ; {
		text, start := tenure.View(h.text.Get()), end
		for start < len(text) && !inWord[text[start]] {
			start++
		}
		var hash uint32
		for end = start; end < len(text) && inWord[text[end]]; end++ {
			hash = 31*hash + uint32(text[end])
		}
		if end == start {
			return
		}
		letters := x.texts.New(m, end-start)
		copy(tenure.View(letters), tenure.View(h.text.Get())[start:end])
		h.letters.Set(letters)
		x.add(m, h, hash^hash>>16, file)
		if x.size > h.table.Get().Len()/4*3 {
			x.grow(m, h)
		}
	}
}

// add counts one use of the word in h.letters.
func (x *index[W]) add(m *tenure.Mutator, h *handles[W], hash uint32, file int32) {
	m.Reserve(x.words.Size() + x.buckets.Size() + x.postings.Size())
	w, letters, table := x.words.New(m), h.letters.Get(), h.table.Get()
	w.letters.Set(m, letters)
	w.hash = hash

	link := table.At(int(hash) & (table.Len() - 1))
	b := link.Get(m)
	for b != nil && (b.hash != hash || !bytes.Equal(tenure.View(b.word.Get(m).letters.Get(m)), tenure.View(letters))) {
		link = &b.next
		b = link.Get(m)
	}
	if b == nil {
		b = x.buckets.New(m)
		b.hash = hash
		b.word.Set(m, w)
		link.Set(m, b)
		x.size++
	}
	head := b.postings.Get(m)
	if head == nil || head.file != file {
		p := x.postings.New(m)
		p.next.Set(m, head)
		p.file = file
		b.postings.Set(m, p)
		head = p
	}
	head.count++
}

// grow doubles the table, and keeps the order of each chain.
func (x *index[W]) grow(m *tenure.Mutator, h *handles[W]) {
	half := h.table.Get().Len()
	table := x.tables.New(m, 2*half)
	for i := range half {
		low, high := table.At(i), table.At(half+i)
		for b := h.table.Get().At(i).Get(m); b != nil; b = b.next.Get(m) {
			if int(b.hash)&half == 0 {
				low.Set(m, b)
				low = &b.next
			} else {
				high.Set(m, b)
				high = &b.next
			}
		}
		low.Set(m, nil)
		high.Set(m, nil)
	}
	h.table.Set(table)
}

func (x *index[W]) checksum(m *tenure.Mutator, table *tenure.Array[tenure.Slot[bucket[W], W]]) (sum int64) {
	for i := range table.Len() {
		for b := table.At(i).Get(m); b != nil; b = b.next.Get(m) {
			length := int64(b.word.Get(m).letters.Get(m).Len())
			for p := b.postings.Get(m); p != nil; p = p.next.Get(m) {
				sum += 1 + int64(p.count)*length
			}
		}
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
func (x *index[W]) read(m *tenure.Mutator, path string, buffer *bytes.Buffer) (_ *tenure.Array[byte], err error) {
	m.Blocking(func() {
		var file *os.File
		if file, err = os.Open(path); err != nil {
			return
		}
		buffer.Reset()
		// One byte more than the heap holds is enough to fail on.
		_, err = buffer.ReadFrom(io.LimitReader(file, x.largestFile+1))
		err = cmp.Or(err, file.Close())
	})
	if err != nil {
		return nil, err
	}
	text := x.texts.New(m, buffer.Len())
	copy(tenure.View(text), buffer.Bytes())
	return text, nil
}

func wordIndex[W tenure.Width](heap *tenure.Heap, args *arguments, out io.Writer) (sum int64, err error) {
	root := args.text("PATH")
	x := &index[W]{largestFile: min(int64(heap.Config().MaxHeap), tenure.MaxArrayLength)}
	var errs [5]error
	x.texts, errs[0] = tenure.ArrayLayoutOf[byte](heap)
	x.words, errs[1] = tenure.LayoutOf[word[W]](heap)
	x.postings, errs[2] = tenure.LayoutOf[posting[W]](heap)
	x.buckets, errs[3] = tenure.LayoutOf[bucket[W]](heap)
	x.tables, errs[4] = tenure.ArrayLayoutOf[tenure.Slot[bucket[W], W]](heap)
	if err := cmp.Or(args.done(), cmp.Or(errs[:]...)); err != nil {
		return 0, err
	}
	paths, err := regularFiles(root)
	if err != nil {
		return 0, err
	}
	err = heap.Do(func(m *tenure.Mutator) error {
		h := &handles[W]{tenure.Keep(m, x.tables.New(m, 16)), tenure.Keep[tenure.Array[byte]](m, nil), tenure.Keep[tenure.Array[byte]](m, nil)}
		var buffer bytes.Buffer
		for file, path := range paths {
			text, err := x.read(m, path, &buffer)
			if err != nil {
				return err
			}
			h.text.Set(text)
			x.addText(m, h, int32(file))
		}
		sum = x.checksum(m, h.table.Get())
		return nil
	})
	if err == nil {
		_, err = fmt.Fprintf(out, "%d files, %d words\n", len(paths), x.size)
	}
	return sum, err
}
