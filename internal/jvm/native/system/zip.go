package system

import (
	"compress/flate"
	"hash/crc32"

	"github.com/tenure-gc/tenure/internal/jvm/native/zstream"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

func addZip(all vm.Natives) {
	const inflater, deflater = "java/util/zip/Inflater.", "java/util/zip/Deflater."
	inflaters, deflaters := new(table[zstream.Inflater]), new(table[zstream.Deflater])
	addStream(all, inflater, inflaters)
	addStream(all, deflater, deflaters)
	all[inflater+"initIDs"] = vm.Nothing
	all[inflater+"init"] = func(_ *vm.Thread, a vm.Args) vm.Value {
		return inflaters.add(zstream.NewInflater(!a.Bool(0)))
	}
	all[deflater+"init"] = func(t *vm.Thread, a vm.Args) vm.Value {
		return deflaters.add(zstream.NewDeflater(deflateLevel(t, a.Int(0), a.Int(1)), !a.Bool(2)))
	}
	regions := map[string]region{"Bytes": inArray, "Buffer": inMemory}
	for from, input := range regions {
		for to, output := range regions {
			all[inflater+"inflate"+from+to] = inflate(inflaters, input, output)
			all[deflater+"deflate"+from+to] = deflate(deflaters, input, output)
		}
	}
	addChecksum(all, "java/util/zip/Adler32.", "", zstream.Adler32)
	addChecksum(all, "java/util/zip/CRC32.", "0", func(sum uint32, data []byte) uint32 {
		return crc32.Update(sum, crc32.IEEETable, data)
	})
}

type stream[T any] interface {
	*T
	Reset()
	Adler() uint32
	SetDictionary([]byte) bool
}

func addStream[T any, S stream[T]](all vm.Natives, class string, streams *table[T]) {
	all[class+"end"] = streams.remove
	all[class+"reset"] = func(t *vm.Thread, a vm.Args) vm.Value {
		S(streams.get(t, a.Long(0))).Reset()
		return vm.Void
	}
	all[class+"getAdler"] = func(t *vm.Thread, a vm.Args) vm.Value {
		return vm.Int(int32(S(streams.get(t, a.Long(0))).Adler()))
	}
	for name, where := range map[string]region{"setDictionary": inArray, "setDictionaryBuffer": inMemory} {
		all[class+name] = func(t *vm.Thread, a vm.Args) vm.Value {
			z := S(streams.get(t, a.Long(0)))
			if dictionary, _ := where(t, a, 1); !z.SetDictionary(dictionary) {
				t.Throw(illegalArgument, "")
			}
			return vm.Void
		}
	}
}

// progress packs the result of inflating or deflating.
func progress(read, written int, finished, needsDictionary bool) vm.Value {
	return vm.Long(int64(read)|int64(written)<<31) | vm.Bool(finished)<<62 | vm.Bool(needsDictionary)<<63
}

func inflate(inflaters *table[zstream.Inflater], input, output region) vm.Native {
	return func(t *vm.Thread, a vm.Args) vm.Value {
		z := inflaters.get(t, a.Long(1))
		in, next := input(t, a, 2)
		out, _ := output(t, a, next)
		written, read, err := z.Inflate(out, in)
		if err != nil {
			*vm.Scalar[int32](t, a.Ref(0), "inputConsumed") = int32(read)
			*vm.Scalar[int32](t, a.Ref(0), "outputConsumed") = int32(written)
			t.Throw("java/util/zip/DataFormatException", err.Error())
		}
		return progress(read, written, z.Finished(), z.NeedsDictionary())
	}
}

func deflateLevel(t *vm.Thread, level, strategy int32) int {
	const huffmanOnly = 2
	if level < flate.DefaultCompression || level > flate.BestCompression {
		t.Throw(illegalArgument, "")
	}
	if strategy == huffmanOnly && level != flate.NoCompression {
		return flate.HuffmanOnly
	}
	return int(level)
}

func deflate(deflaters *table[zstream.Deflater], input, output region) vm.Native {
	return func(t *vm.Thread, a vm.Args) vm.Value {
		z := deflaters.get(t, a.Long(1))
		in, next := input(t, a, 2)
		out, next := output(t, a, next)
		if params := a.Int(next + 1); params&1 != 0 {
			z.SetLevel(deflateLevel(t, params>>3, params>>1&3))
		}
		written, read := z.Deflate(out, in, zstream.Flush(a.Int(next)))
		return progress(read, written, z.Finished(), false)
	}
}

func addChecksum(all vm.Natives, class, suffix string, update func(uint32, []byte) uint32) {
	result := func(a vm.Args, data []byte) vm.Value { return vm.Int(int32(update(uint32(a.Int(0)), data))) }
	all[class+"update"] = func(_ *vm.Thread, a vm.Args) vm.Value { return result(a, []byte{byte(a.Int(1))}) }
	all[class+"updateBytes"+suffix] = func(t *vm.Thread, a vm.Args) vm.Value {
		data, _ := inArray(t, a, 1)
		return result(a, data)
	}
	all[class+"updateByteBuffer"+suffix] = func(_ *vm.Thread, a vm.Args) vm.Value {
		return result(a, vm.Memory(a.Long(1)+int64(a.Int(2)), int(a.Int(3))))
	}
}
