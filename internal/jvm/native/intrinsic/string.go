package intrinsic

import (
	"bytes"
	"slices"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

func addStrings(all vm.Intrinsics) {
	const str, latin1 = "java/lang/String.", "java/lang/StringLatin1."
	all[str+"length()I"] = plain(func(t *vm.Thread, a vm.Args) (vm.Value, bool) {
		s, narrow := t.Contents(a.Ref(0))
		return vm.Value(len(s)), narrow
	})
	all[str+"charAt(I)C"] = plain(func(t *vm.Thread, a vm.Args) (vm.Value, bool) {
		if s, narrow := t.Contents(a.Ref(0)); narrow && uint(a.Value(1)) < uint(len(s)) {
			return vm.Value(s[a.Value(1)]), true
		}
		return vm.Void, false
	})
	all[str+"equals(Ljava/lang/Object;)Z"] = plain(func(t *vm.Thread, a vm.Args) (vm.Value, bool) {
		other := a.Ref(1)
		if other == nil || t.ClassOf(other) != t.VM.StringClass {
			return vm.Bool(false), true
		}
		x, xNarrow := t.Contents(a.Ref(0))
		y, yNarrow := t.Contents(other)
		return vm.Bool(xNarrow == yNarrow && bytes.Equal(x, y)), true
	})
	all[str+"compareTo(Ljava/lang/String;)I"] = withString(func(x, y []byte, _ vm.Args) vm.Value {
		for i := range min(len(x), len(y)) {
			if x[i] != y[i] {
				return vm.Value(x[i]) - vm.Value(y[i])
			}
		}
		return vm.Value(len(x) - len(y))
	})
	all[str+"startsWith(Ljava/lang/String;I)Z"] = withString(func(s, prefix []byte, a vm.Args) vm.Value {
		return vm.Bool(uint(a.Value(2)) <= uint(len(s)) && bytes.HasPrefix(s[a.Value(2):], prefix))
	})
	all[str+"indexOf(Ljava/lang/String;)I"] = withString(func(s, part []byte, _ vm.Args) vm.Value { return vm.Value(bytes.Index(s, part)) })

	all[latin1+"hashCode([B)I"] = withBytes(func(s []byte, _ vm.Args) vm.Value {
		var hash int32
		for _, b := range s {
			hash = 31*hash + int32(b)
		}
		return vm.Int(hash)
	})
	all[latin1+"indexOf([BII)I"] = withBytes(func(s []byte, a vm.Args) vm.Value {
		if c, from := a.Int(1), max(int(a.Int(2)), 0); uint32(c) <= 0xFF && from < len(s) {
			if i := bytes.IndexByte(s[from:], byte(c)); i >= 0 {
				return vm.Value(from + i)
			}
		}
		return vm.Int(-1)
	})
	all[latin1+"lastIndexOf([BII)I"] = withBytes(func(s []byte, a vm.Args) vm.Value {
		if c := a.Int(1); uint32(c) <= 0xFF {
			return vm.Value(bytes.LastIndexByte(s[:max(0, min(int(a.Int(2))+1, len(s)))], byte(c)))
		}
		return vm.Int(-1)
	})
	all[latin1+"inflate([BI[CII)V"] = plain(func(_ *vm.Thread, a vm.Args) (vm.Value, bool) {
		from, ok := span[byte](a, 0, a.Int(4))
		to, fits := span[uint16](a, 2, a.Int(4))
		if !ok || !fits {
			return vm.Void, false
		}
		for i, b := range from {
			to[i] = uint16(b)
		}
		return vm.Void, true
	})
	all["java/lang/StringUTF16.compress([CI[BII)I"] = plain(func(_ *vm.Thread, a vm.Args) (vm.Value, bool) {
		from, ok := span[uint16](a, 0, a.Int(4))
		to, fits := span[byte](a, 2, a.Int(4))
		if !ok || !fits || slices.ContainsFunc(from, func(c uint16) bool { return c > 0xFF }) {
			return vm.Void, false
		}
		for i, c := range from {
			to[i] = byte(c)
		}
		return a.Value(4), true
	})
	all["java/lang/StringCoding.hasNegatives([BII)Z"] = plain(func(_ *vm.Thread, a vm.Args) (vm.Value, bool) {
		s, ok := span[byte](a, 0, a.Int(2))
		return vm.Bool(slices.ContainsFunc(s, func(b byte) bool { return b >= 0x80 })), ok
	})
	all["java/lang/AbstractStringBuilder.append(C)Ljava/lang/AbstractStringBuilder;"] = appendChar
	all["java/lang/StringBuilder.append(C)Ljava/lang/StringBuilder;"] = appendChar
	all["java/lang/StringBuilder.append(Ljava/lang/String;)Ljava/lang/StringBuilder;"] = appendString
}

// withString is for a method of a String that takes another, when both are Latin-1.
func withString(f func(x, y []byte, a vm.Args) vm.Value) func(*vm.Class) vm.Leaf {
	return plain(func(t *vm.Thread, a vm.Args) (vm.Value, bool) {
		if a.Ref(1) == nil {
			return vm.Void, false
		}
		x, xNarrow := t.Contents(a.Ref(0))
		y, yNarrow := t.Contents(a.Ref(1))
		return f(x, y, a), xNarrow && yNarrow
	})
}

func withBytes(f func(s []byte, a vm.Args) vm.Value) func(*vm.Class) vm.Leaf {
	return plain(func(_ *vm.Thread, a vm.Args) (vm.Value, bool) {
		if a.Ref(0) == nil {
			return vm.Void, false
		}
		return f(vm.Elements[byte](a.Ref(0)), a), true
	})
}

// appender returns a function that adds to a builder, if that is Latin-1 and has room.
func appender(c *vm.Class) func(t *vm.Thread, builder vm.Ref, n int) (added []byte, ok bool) {
	count, coder, value := fieldOf[int32](c, "count"), fieldOf[byte](c, "coder"), c.FindField("value", "").Offset
	return func(t *vm.Thread, builder vm.Ref, n int) ([]byte, bool) {
		buffer, used := vm.Elements[byte](t.Reach(builder, value)), int(*count.of(builder))
		if *coder.of(builder) != 0 || used < 0 || used+n > len(buffer) {
			return nil, false
		}
		*count.of(builder) = int32(used + n)
		return buffer[used:], true
	}
}

func appendChar(c *vm.Class) vm.Leaf {
	extend := appender(c)
	return func(t *vm.Thread, a vm.Args) (vm.Value, bool) {
		if uint(a.Value(1)) > 0xFF {
			return vm.Void, false
		}
		added, ok := extend(t, a.Ref(0), 1)
		if ok {
			added[0] = byte(a.Value(1))
		}
		return a.Value(0), ok
	}
}

func appendString(c *vm.Class) vm.Leaf {
	extend := appender(c)
	return func(t *vm.Thread, a vm.Args) (vm.Value, bool) {
		if a.Ref(1) == nil {
			return vm.Void, false
		}
		s, narrow := t.Contents(a.Ref(1))
		if !narrow {
			return vm.Void, false
		}
		added, ok := extend(t, a.Ref(0), len(s))
		copy(added, s)
		return a.Value(0), ok
	}
}
