//go:build linux

package javatest

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// An author writes a random Java program that prints a checksum for each of its methods.
type author struct {
	*rand.Rand
	strings.Builder
	method int // only earlier ones are called, so that the program ends
	loops  int
}

const randomPrelude = `
import java.util.function.*;
public class %s {
    interface Sized { int size(int x); }
    static class Node implements Sized {
        int i; long l; double d; float f; byte b; char c; short s; volatile int v; Node next;
        int step(int x) { return x + i; }
        public int size(int x) { return x ^ 5; }
        synchronized int locked(int x) { return i / x; }
    }
    static class Twig extends Node { public int size(int x) { i++; return x * 3; } }
    static class Leaf extends Twig { public int size(int x) { return 100 / x; } }
    static class Late extends Node { int step(int x) { return x - i - 1; } }
    static final int[] INTS = {0, 1, -1, 2, 7, 31, 32, 33, 255, -128, 65535, Integer.MIN_VALUE, Integer.MAX_VALUE, 1000003, -9};
    static final long[] LONGS = {0, 1, -1, 63, 64, 1L << 31, 1L << 32, -(1L << 31) - 1, Long.MIN_VALUE, Long.MAX_VALUE, 0x123456789ABCDEFL};
    static final double[] DOUBLES = {0, -0.0, 1.5, -2.5, Double.NaN, 1 / 0.0, -1 / 0.0, 3e9, -3e9, 1e19, Double.MIN_VALUE, 0.1};
    static int[] ints = new int[8]; static long[] longs = new long[8]; static double[] doubles = new double[8];
    static byte[] bytes = new byte[8]; static char[] chars = new char[8]; static short[] shorts = new short[8];
    static Node[] nodes = new Node[8], twigs = new Twig[8];
    static int si; static long sum; static boolean late;
    static Node make(int x) throws Exception {
        if (late && (x & 7) == 5) return (Node) Class.forName("%[1]s$Late").getDeclaredConstructor().newInstance();
        return (x & 3) == 0 ? new Twig() : (x & 15) == 1 ? new Leaf() : new Node();
    }
    static long mix(long h, double d) { return h * 31 + Double.doubleToLongBits(d); }
    static long mix(long h, Throwable e) { return h * 31 + e.getClass().getName().hashCode() + e.getStackTrace()[0].getLineNumber(); }
`

func randomProgram(name string, seed uint64, methods int) string {
	a := &author{Rand: rand.New(rand.NewPCG(seed, 17))}
	a.say(randomPrelude, name)
	for a.method = range methods {
		a.say("static long m%d(int i0, long l0, double d0, Node n0, int i1, float f0, long l1, int i2) throws Exception {", a.method)
		a.say("int i3 = 3, i4 = i0 + 1, i5 = i1; long l2 = i1; double d1 = 0.5; float f1 = 2; Node n1 = new Node();")
		for range 1 + a.IntN(5) {
			a.statement(3)
		}
		a.say("return mix(mix(mix(mix(i0 + 3L * i1 + 5L * i2 + 7L * i3 + 9L * i4 + i5 + l0 + 3 * l1 + 5 * l2 + n1.i, d0), d1), f0), f1); }")
	}
	for m := range methods {
		a.say("static void run%d(int k) throws Exception {", m)
		a.say("try { sum = sum * 31 + m%d(INTS[k %% 15], LONGS[k %% 11], DOUBLES[k %% 12], k %% 53 == 52 ? null : make(k), k, (float) DOUBLES[k / 3 %% 12], k, INTS[k / 7 %% 15]); }", m)
		a.say("catch (RuntimeException e) { sum = mix(sum, e); } }")
	}
	a.say("public static void main(String[] args) throws Exception { for (int round = 0; round < 2; round++, late = true) {")
	for m := range methods {
		a.say("for (int k = 0; k < 8; k++) nodes[k] = make(k); for (int k = 0; k < 240; k++) run%d(k);", m)
		a.say(`System.out.println("m%d " + sum + " " + si + java.util.Arrays.toString(ints) + java.util.Arrays.toString(longs));`, m)
	}
	a.say("} } }")
	return a.String()
}

func (a *author) say(format string, args ...any) { fmt.Fprintf(a, format+"\n", args...) }

func (a *author) pick(choices ...string) string { return choices[a.IntN(len(choices))] }

// The forms of an expression of each type. A capital after a dollar stands for another expression. The
// first list is of those that have none.
var forms = map[byte][2][]string{
	'I': {
		{"i0", "i1", "i2", "i3", "i4", "i5", "i0", "i1", "si", "n1.i", "n1.b", "n0.i", "n1.c", "n1.s", "n1.v", "0", "1", "-1", "7", "32", "Integer.MIN_VALUE", "65535"},
		{
			"($I + $I)", "($I - $I)", "($I * $I)", "($I / ($I | 1))", "($I % ($I | 1))", "(i1 / $I)", "($I / 7)", "($I % 10)", "($I / 16)", "($I % 2)", "($I / -1)",
			"($I & $I)", "($I | $I)", "($I ^ $I)", "($I << $I)", "($I >> $I)", "($I >>> $I)", "($I >> 33)", "($I >>> 1)", "($I * 8)", "(- $I)", "(~$I)",
			"(int) $J", "(int) $D", "(int) $F", "(int) (byte) $I", "(int) (char) $I", "(int) (short) $I", "($Z ? $I : $I)", "Math.min($I, $I)", "Math.max($I, $I)",
			"ints[$I & 7]", "ints[$I % 9]", "(int) bytes[$I & 7]", "(int) chars[$I & 7]", "(int) shorts[$I & 7]", "$N.step($I)", "((Sized) $N).size($I)", "$N.locked($I)", "$N.i",
			"Integer.bitCount($I)", "Long.numberOfLeadingZeros($J)", "Integer.numberOfTrailingZeros($I)", "Long.compare($J, $J)", "Float.floatToIntBits($F)",
			"((IntUnaryOperator) x -> x * 3 + si).applyAsInt($I)", "new int[$I % 5 + 3].length", "(\"\" + $I).hashCode()",
		},
	},
	'J': {
		{"l0", "l1", "l2", "n1.l", "(long) i0", "(long) i3", "0L", "-1L", "4294967296L", "Long.MIN_VALUE"},
		{
			"($J + $J)", "($J - $J)", "($J * $J)", "($J / ($J | 1))", "($J % ($I | 1))", "($J & $J)", "($J | $I)", "($J ^ $J)", "($J << $I)", "($J >> $I)",
			"($J >>> $I)", "((long) $I >> 40)", "($J >> 7)", "($J >>> 33)", "($J << 32)", "($I & 0xFFFFFFFFL)", "($J & 255)", "(- $J)", "(long) $I", "(long) $D",
			"(long) $F", "($Z ? $J : $I)", "longs[$I & 7]", "Math.max($J, $J)", "Double.doubleToLongBits($D)", "$N.l",
		},
	},
	'D': {
		{"d0", "d1", "n1.d", "0.0", "1.5", "Double.NaN"},
		{
			"($D + $D)", "($D - $D)", "($D * $D)", "($D / $D)", "($D % 3)", "(- $D)", "(double) $I", "(double) $J", "(double) $F", "($Z ? $D : $D)",
			"doubles[$I & 7]", "Math.sqrt($D)", "Math.abs($D)", "Math.floor($D)", "Math.ceil($D)", "Math.rint($D)", "Math.min($D, $D)", "Double.longBitsToDouble($I)",
		},
	},
	'F': {
		{"f0", "f1", "n1.f", "0f", "-2.5f"},
		{"($F + $F)", "($F - $F)", "($F * $F)", "($F / $F)", "($F % 2)", "(- $F)", "(float) $I", "(float) $J", "(float) $D", "($Z ? $F : $F)"},
	},
	'Z': {
		{"(i1 < 200)", "(i1 == 150)", "(i0 > 0)", "(n0 == null)", "(n0 instanceof Twig)"},
		{
			"($I < $I)", "($I >= $I)", "($I == $I)", "(3 > $I)", "($J <= $J)", "($J != $I)", "($D < $D)", "($D >= $D)", "!($D > $D)", "($D == $D)", "($F <= $F)",
			"!($F < $F)", "($Z && $Z)", "($Z || $Z)", "($N == $N)", "($N instanceof Leaf)", "((Object) $N instanceof Sized)", "($N.getClass() == Twig.class)",
		},
	},
	'N': {{"n0", "n1", "n1"}, {"nodes[$I & 7]", "make($I)", "($Z ? $N : $N)", "new Node()", "((Node) new Twig())"}},
}

var statements = [2][]string{
	{
		"i0 = $I;", "i2 = $I;", "i3 += $I;", "i4 = i5; i5 = i3; i3 = $I;", "i5 ^= $I;", "l0 = $J;", "l1 += $J;", "l2 = l0; l0 = l1; l1 = l2;", "d0 = $D;", "d1 += $D;",
		"f0 = $F;", "f1 *= $F;", "si += $I;", "n1 = $N;", "$N.i = $I;", "n1.i++;", "n0.i += n1.i;", "n1.l = $J;", "n1.d = $D;", "n1.f = $F;", "n1.b = (byte) $I;", "n1.c += $I;",
		"n1.s = (short) $I;", "n1.v = $I;", "ints[$I & 7] = $I;", "ints[i3 & 7]++;", "longs[$I & 7] += $J;", "doubles[$I & 7] = $D;", "bytes[$I & 7] = (byte) $I;",
		"chars[$I & 7] = (char) $I;", "shorts[$I & 7] -= $I;", "nodes[$I & 7] = $N;", "n1.next = $N; i4 += n1.next.i;", "if (i1 % 9 == 8) twigs[$I & 7] = $N;",
		"if (i1 % 7 == 6) i2 += ((Twig) $N).i;", "System.arraycopy(ints, $I & 3, ints, $I & 3, $I & 3);", "if ($Z && i1 > 220) throw new IllegalStateException();",
	},
	{
		"if ($Z) { $S } else { $S }", "if ($Z) { $S $S }", "for (int @ = 0; @ < 6; @++) { $S i3 += @; $S }", "for (int @ = 0; @ < ints.length; @++) { i4 += ints[@]; $S }",
		"for (int @ = i1 % 5; @ > 0; @--) { $S if ($Z) continue; $S if ($Z) break; }", "{ int @ = 0; do { $S } while (++@ < 3 && $Z); }",
		"for (int @ = i1 % 40 - 1; @ < ints.length; @++) { i4 += ints[@] + n0.i; }",
		"try { $S $S } catch (RuntimeException @) { l2 = mix(l2, @); $S }", "try { $S } finally { i5++; }", "synchronized (nodes) { $S }",
		"switch ($I % 7) { case 0: $S case 1: $S break; case 2: case 4: $S break; case 3: i2++; case -3: i4--; break; default: $S }",
		"switch ((int) $I) { case -128: $S break; case 7: i3++; case 255: $S break; case 65535: i2--; case Integer.MIN_VALUE: i5++; }",
	},
}

func (a *author) statement(depth int) { a.say("%s", a.expand(a.statementForm(depth), depth)) }

func (a *author) statementForm(depth int) string {
	switch {
	case a.method > 0 && a.IntN(25) == 0:
		return fmt.Sprintf("l2 ^= m%d($I, $J, $D, $N, i1, $F, $J, $I);", a.IntN(min(a.method, 4)))
	case depth > 0 && a.IntN(2) == 0:
		a.loops++
		return strings.ReplaceAll(a.pick(statements[1]...), "@", fmt.Sprint("k", a.loops))
	}
	return a.pick(statements[0]...)
}

func (a *author) expand(form string, depth int) string {
	before, after, found := strings.Cut(form, "$")
	if !found {
		return form
	}
	var part string
	switch kind := after[0]; {
	case kind == 'S':
		part = a.expand(a.statementForm(depth-1), depth-1) + "\n"
	case depth < 0 || a.IntN(3) == 0:
		part = a.pick(forms[kind][0]...)
	default:
		part = a.expand(a.pick(forms[kind][1]...), min(depth, 2)-1)
	}
	return before + part + a.expand(after[1:], depth)
}
