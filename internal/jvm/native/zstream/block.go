package zstream

func (z *Inflater) blockHeader() bool {
	if z.last {
		return z.then((*Inflater).trailer)
	}
	if !z.need(3) {
		return false
	}
	z.last = z.take(1) == 1
	switch z.take(2) {
	case 0:
		z.take(z.nbits % 8)
		return z.then((*Inflater).storedHeader)
	case 1:
		z.codes = fixedCodes()
		return z.then((*Inflater).symbols)
	case 2:
		return z.then((*Inflater).tableHeader)
	}
	return z.fail("invalid block type")
}

func (z *Inflater) storedHeader() bool {
	if !z.need(32) {
		return false
	}
	if z.length = z.take(16); z.length^z.take(16) != 0xffff {
		return z.fail("invalid stored block lengths")
	}
	return z.then((*Inflater).stored)
}

func (z *Inflater) stored() bool {
	n := copy(z.out[z.written:], z.in[z.read:min(len(z.in), z.read+z.length)])
	z.read, z.written, z.length = z.read+n, z.written+n, z.length-n
	return z.length == 0 && z.then((*Inflater).blockHeader)
}

const (
	endOfBlock   = 256
	lastLength   = 285
	lastDistance = 29
	minMatch     = 3
	maxMatch     = 258
)

// A tableReader is the progress made in reading the codes of a block.
type tableReader struct {
	codes
	nliterals, ndistances, nmeta, done int
	lengths                            [lastLength + lastDistance + 2]uint8
}

var metaOrder = [...]uint8{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}

func (z *Inflater) tableHeader() bool {
	if !z.need(14) {
		return false
	}
	t := &z.table
	t.nliterals, t.ndistances, t.nmeta, t.done = z.take(5)+257, z.take(5)+1, z.take(4)+4, 0
	if t.nliterals > lastLength+1 || t.ndistances > lastDistance+1 {
		return z.fail("too many length or distance symbols")
	}
	clear(t.lengths[:])
	return z.then((*Inflater).metaCode)
}

// metaCode reads the code in which the lengths of the other two are written.
func (z *Inflater) metaCode() bool {
	t := &z.table
	for ; t.done < t.nmeta; t.done++ {
		if !z.need(3) {
			return false
		}
		t.lengths[metaOrder[t.done]] = uint8(z.take(3))
	}
	if t.done = 0; !t.literals.build(t.lengths[:len(metaOrder)]) {
		return z.fail("invalid code lengths set")
	}
	return z.then((*Inflater).codeLengths)
}

const repeatPrevious = 16 // the two symbols after it repeat zero

var repeats = [...]struct {
	least     int
	extraBits uint
}{{3, 2}, {3, 3}, {11, 7}}

func (z *Inflater) codeLengths() bool {
	t := &z.table
	for lengths := t.lengths[:t.nliterals+t.ndistances]; t.done < len(lengths); {
		symbol, end, ok := z.peek(&t.literals, 0)
		if symbol == maxSymbols {
			return z.fail("invalid code lengths set")
		}
		length, times, extraBits := uint8(symbol), 1, uint(0)
		if symbol >= repeatPrevious {
			length, times, extraBits = 0, repeats[symbol-repeatPrevious].least, repeats[symbol-repeatPrevious].extraBits
		}
		if !ok || !z.need(end+extraBits) {
			return false
		}
		z.take(end)
		if times += z.take(extraBits); t.done+times > len(lengths) || symbol == repeatPrevious && t.done == 0 {
			return z.fail("invalid bit length repeat")
		}
		if symbol == repeatPrevious {
			length = lengths[t.done-1]
		}
		for range times {
			lengths[t.done] = length
			t.done++
		}
	}
	switch {
	case t.lengths[endOfBlock] == 0:
		return z.fail("invalid code -- missing end-of-block")
	case !t.literals.build(t.lengths[:t.nliterals]):
		return z.fail("invalid literal/lengths set")
	case !t.distances.build(t.lengths[t.nliterals:t.done]):
		return z.fail("invalid distances set")
	}
	z.codes = &t.codes
	return z.then((*Inflater).symbols)
}

// maxItemBits is the length of the longest match, with its distance.
const maxItemBits = 2*maxCodeBits + 5 + 13

// symbols reads ahead for speed, and gives back the whole bytes it has not used.
func (z *Inflater) symbols() bool {
	for start := z.read; ; {
		if len(z.in)-z.read < 8 {
			z.giveBack(start)
			break
		}
		if z.need(maxItemBits); !z.item() {
			z.giveBack(start)
			return z.err == nil && z.codes == nil
		}
	}
	for z.item() {
	}
	return z.err == nil && z.codes == nil
}

func (z *Inflater) giveBack(start int) {
	n := min(int(z.nbits/8), z.read-start)
	z.read -= n
	z.nbits -= 8 * uint(n)
	z.bits &= 1<<z.nbits - 1
}

// item handles one literal or match, and reports whether another can follow.
// At the end of the block it clears z.codes.
func (z *Inflater) item() bool {
	if z.length > 0 {
		return z.match()
	}
	symbol, end, ok := z.peek(&z.codes.literals, 0)
	switch {
	case !ok, symbol < endOfBlock && z.written == len(z.out):
		return false
	case symbol < endOfBlock:
		z.take(end)
		z.out[z.written] = byte(symbol)
		z.written++
		return true
	case symbol == endOfBlock:
		z.take(end)
		z.codes, z.step = nil, (*Inflater).blockHeader
		return false
	case symbol > lastLength:
		return z.fail("invalid literal/length code")
	}
	length, lengthBits := spread(symbol-endOfBlock-1, 2)
	if symbol == lastLength {
		length, lengthBits = maxMatch-minMatch, 0
	}
	symbol, distanceEnd, ok := z.peek(&z.codes.distances, end+lengthBits)
	if symbol > lastDistance {
		return z.fail("invalid distance code")
	}
	distance, distanceBits := spread(symbol, 1)
	if !ok || !z.need(distanceEnd+distanceBits) {
		return false
	}
	z.take(end)
	z.length = minMatch + length + z.take(lengthBits)
	z.take(distanceEnd - end - lengthBits)
	if z.distance = 1 + distance + z.take(distanceBits); z.distance > z.written+len(z.window) {
		return z.fail("invalid distance too far back")
	}
	return z.match()
}

// match copies as much of the current match as there is room for.
func (z *Inflater) match() bool {
	out := z.out[:min(len(z.out), z.written+z.length)]
	z.length -= len(out) - z.written
	if back := z.distance - z.written; back > 0 {
		z.written += copy(out[z.written:], z.window[len(z.window)-back:])
	}
	for from := z.written - z.distance; z.written < len(out); {
		z.written += copy(out[z.written:], out[from:z.written])
	}
	return z.length == 0
}
