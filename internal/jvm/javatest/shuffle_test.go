//go:build linux

package javatest

import (
	"encoding/binary"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	bc "github.com/tenure-gc/tenure/internal/jvm/bytecode"
)

// TestShuffles runs random bytecode of a kind that javac never writes: deep stacks whose
// slots stand for locals that change under them, every dup, and branches, subroutines and
// allocations in the middle. The translator must keep both the values and the roots right.
func TestShuffles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "Shuffle.class"), shuffleClass(rand.New(rand.NewPCG(1, 2))), 0o600); err != nil {
		t.Fatal(err)
	}
	_, want := onHotSpot(t, "-cp", dir, "Shuffle")
	if !strings.HasSuffix(want, succeeded) {
		t.Fatalf("the program fails on HotSpot:\n%s", want)
	}
	_, got := onTenure(t, append(stress("23"), "-XX:+UseSerialGC", "-Xmx8m", "-cp", dir, "Shuffle")...)
	compare(t, got, want)
}

// A move is some bytecode, with its effect on the top of the stack. I is an int, A an
// int[1], and Jj a long. Locals 0 and 1 are ints, 2 and 3 arrays, and 4 a long.
type move struct {
	takes, gives string
	code         []bc.Op
}

const (
	subroutineAt = 3
	intElements  = 10
)

var (
	wrap  = move{"I", "A", []bc.Op{bc.Iconst1, bc.Newarray, intElements, bc.DupX1, bc.Swap, bc.Iconst0, bc.Swap, bc.Iastore}}
	open  = move{"A", "I", []bc.Op{bc.Iconst0, bc.Iaload}}
	widen = move{"I", "Jj", []bc.Op{bc.I2l}}
	moves = []move{
		wrap, open, widen,
		{"", "I", []bc.Op{bc.Iload0}}, {"", "I", []bc.Op{bc.Iload1}}, {"", "A", []bc.Op{bc.Aload2}}, {"", "A", []bc.Op{bc.Aload3}},
		{"", "Jj", []bc.Op{bc.Lload, 4}}, {"", "I", []bc.Op{bc.Sipush, 0xC0, 0x21}}, {"", "Jj", []bc.Op{bc.Lconst1}},
		{"I", "", []bc.Op{bc.Istore0}}, {"I", "", []bc.Op{bc.Istore1}}, {"A", "", []bc.Op{bc.Astore2}}, {"A", "", []bc.Op{bc.Astore3}},
		{"Jj", "", []bc.Op{bc.Lstore, 4}}, {"", "", []bc.Op{bc.Iinc, 0, 0x83}}, {"AI", "", []bc.Op{bc.Iconst0, bc.Swap, bc.Iastore}},
		{"II", "I", []bc.Op{bc.Isub}}, {"II", "I", []bc.Op{bc.Imul}}, {"II", "I", []bc.Op{bc.Iushr}}, {"II", "I", []bc.Op{bc.Ishr}},
		{"JjJj", "Jj", []bc.Op{bc.Lsub}}, {"JjI", "Jj", []bc.Op{bc.Lshl}}, {"JjI", "Jj", []bc.Op{bc.Lushr}}, {"Jj", "I", []bc.Op{bc.L2i}},
		{"JjJj", "I", []bc.Op{bc.Lcmp}}, {"I", "I", []bc.Op{bc.I2c}}, {"I", "I", []bc.Op{bc.Ineg}},
		{"II", "", []bc.Op{bc.IfIcmplt, 0, 6, bc.Iinc, 1, 5}},
		{"JjJj", "", []bc.Op{bc.Lcmp, bc.Ifge, 0, 5, bc.Aload2, bc.Astore3}},
		{"I", "A", []bc.Op{bc.Ifle, 0, 7, bc.Aload2, bc.Goto, 0, 4, bc.Aload3}},
	}
)

// shuffles returns the dups and swap that a stack allows.
func shuffles(stack string) (all []move) {
	whole := func(slots int) bool { return slots <= len(stack) && stack[len(stack)-slots] != 'j' }
	for op := bc.Dup; op <= bc.Dup2X2; op++ {
		if slots, beneath := int(op-bc.Dup)/3+1, int(op-bc.Dup)%3; whole(slots) && whole(slots+beneath) {
			top := stack[len(stack)-slots-beneath:]
			all = append(all, move{top, top[beneath:] + top, []bc.Op{op}})
		}
	}
	if whole(1) && whole(2) {
		top := stack[len(stack)-2:]
		all = append(all, move{top, top[1:] + top[:1], []bc.Op{bc.Swap}})
	}
	return all
}

// shuffleBody returns a method that folds whatever it ends up with into a long.
func shuffleBody(r *rand.Rand) (code []byte) {
	stack := ""
	emit := func(ops ...bc.Op) {
		for _, op := range ops {
			code = append(code, byte(op))
		}
	}
	apply := func(m move) {
		emit(m.code...)
		stack = strings.TrimSuffix(stack, m.takes) + m.gives
	}
	emit(bc.Goto, 0, 10, bc.Astore, 6, bc.Iinc, 1, 3, bc.Ret, 6)
	emit(bc.Bipush, 77, bc.Dup, bc.Istore0, bc.Iconst5, bc.Istore1, bc.Lconst1, bc.Lstore, 4, bc.Iconst3)
	emit(slices.Concat(wrap.code, []bc.Op{bc.Astore2}, wrap.code, []bc.Op{bc.Astore3})...)
	for range 3 {
		for range 60 {
			possible := slices.DeleteFunc(append(shuffles(stack), moves...), func(m move) bool { return !strings.HasSuffix(stack, m.takes) })
			apply(possible[r.IntN(len(possible))])
		}
		for stack != "" {
			for _, m := range []move{open, widen} {
				if strings.HasSuffix(stack, m.takes) {
					apply(m)
				}
			}
			apply(move{"Jj", "", []bc.Op{bc.Lload, 4, bc.Bipush, 31, bc.I2l, bc.Lmul, bc.Ladd, bc.Lstore, 4}})
		}
		back := subroutineAt - len(code)
		emit(bc.Jsr, bc.Op(back>>8), bc.Op(back))
	}
	emit(bc.Lload, 4, bc.Lreturn)
	return code
}

// shuffleClass returns a class that prints the results of random methods. It is of Java 5,
// which needs no stack maps.
func shuffleClass(r *rand.Rand) []byte {
	const count, publicStatic, maxStack, maxLocals = 150, 9, 130, 7
	u2 := func(b []byte, values ...int) []byte {
		for _, v := range values {
			b = binary.BigEndian.AppendUint16(b, uint16(v))
		}
		return b
	}
	var pool, methods, main []byte
	entries := 0
	entry := func(tag byte, values ...int) int {
		pool = u2(append(pool, tag), values...)
		entries++
		return entries
	}
	text := func(s string) int {
		index := entry(1, len(s))
		pool = append(pool, s...)
		return index
	}
	class := func(name string) int { return entry(7, text(name)) }
	member := func(tag byte, class int, name, descriptor string) int {
		return entry(tag, class, entry(12, text(name), text(descriptor)))
	}
	method := func(name, descriptor string, code []byte) {
		methods = u2(methods, publicStatic, text(name), text(descriptor), 1, text("Code"), 0, 12+len(code), maxStack, maxLocals, 0, len(code))
		methods = u2(append(methods, code...), 0, 0)
	}
	this, super := class("Shuffle"), class("java/lang/Object")
	out, printer := member(9, class("java/lang/System"), "out", "Ljava/io/PrintStream;"), member(10, class("java/io/PrintStream"), "println", "(J)V")
	for i := range count {
		name := "m" + strconv.Itoa(i)
		method(name, "()J", shuffleBody(r))
		main = u2(append(main, byte(bc.Getstatic)), out)
		main = u2(append(main, byte(bc.Invokestatic)), member(10, this, name, "()J"))
		main = u2(append(main, byte(bc.Invokevirtual)), printer)
	}
	method("main", "([Ljava/lang/String;)V", append(main, byte(bc.Return)))
	return slices.Concat(u2(nil, 0xCAFE, 0xBABE, 0, 49, entries+1), pool, u2(nil, 0x21, this, super, 0, 0, count+1), methods, u2(nil, 0))
}
