package main

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"

	"github.com/tenure-gc/tenure"
)

// The codec is what one would write by hand for these records, and is as durable and as well
// checked as an image. A file is a count, the records, and a checksum. A record is its id and
// stamp, the lengths of its strings, the numbers of the records that it links to, and the strings.

const fixedSize = 8 + 8 + 2 + 2 + 4 + 4

var le = binary.LittleEndian

// numberOf undoes idOf, which spares the codec the table that most would need.
func numberOf(r *record) uint32 {
	if r == nil {
		return 1<<32 - 1
	}
	return uint32(r.id*0xF1DE83E19937733D - 1)
}

func encode(m *tenure.Mutator, x *index, path string) error {
	f, err := os.Create(path) //tenure:ignore the heap has no other mutator
	if err != nil {
		return err
	}
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	w := bufio.NewWriterSize(io.MultiWriter(f, sum), 1<<20)
	_, _ = w.Write(le.AppendUint64(nil, uint64(x.Len()))) //tenure:ignore the heap has no other mutator
	for _, field := range x.All(m) {
		r := field.Get(m)
		name, body := r.name.Get(m).View(), r.body.Get(m).View()
		b := le.AppendUint64(le.AppendUint64(w.AvailableBuffer(), r.id), r.stamp)
		b = le.AppendUint16(le.AppendUint16(b, uint16(len(name))), uint16(len(body)))
		b = le.AppendUint32(le.AppendUint32(b, numberOf(r.previous.Get(m))), numberOf(r.parent.Get(m)))
		_, _ = w.Write(append(append(b, name...), body...)) //tenure:ignore the heap has no other mutator
	}
	return errors.Join(w.Flush(), binary.Write(f, le, sum.Sum32()), f.Sync(), f.Close()) //tenure:ignore the heap has no other mutator
}

func decode(m *tenure.Mutator, path string) (*index, error) {
	f, err := os.Open(path) //tenure:ignore the heap has no other mutator
	if err != nil {
		return nil, err
	}
	defer func() { check(f.Close()) }() //tenure:ignore the heap has no other mutator
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	r := bufio.NewReaderSize(io.TeeReader(io.LimitReader(f, must(f.Stat()).Size()-4), sum), 1<<20) //tenure:ignore the heap has no other mutator
	count := int(le.Uint64(must(r.Peek(8))))                                                       //tenure:ignore the heap has no other mutator
	must(r.Discard(8))
	records := newBuilder(m, count)
	for n := range count {
		b := must(r.Peek(fixedSize)) //tenure:ignore the heap has no other mutator
		name := fixedSize + int(le.Uint16(b[16:]))
		b = must(r.Peek(name + int(le.Uint16(b[18:])))) //tenure:ignore the heap has no other mutator
		records.add(n, le.Uint64(b), le.Uint64(b[8:]), b[fixedSize:name], b[name:], int(int32(le.Uint32(b[20:]))), int(int32(le.Uint32(b[24:]))))
		must(r.Discard(len(b)))
	}
	var want uint32
	if err := binary.Read(f, le, &want); err != nil || want != sum.Sum32() { //tenure:ignore the heap has no other mutator
		return nil, errors.Join(err, errors.New("the checksum is wrong"))
	}
	return records.index.Get(), nil
}
