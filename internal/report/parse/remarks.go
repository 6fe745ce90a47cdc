package parse

import (
	"bytes"
	"slices"
)

// The collectors, as [Facts] names them.
const (
	Serial   = "Serial"
	Parallel = "Parallel"
	CMS      = "CMS"
	G1       = "G1"
)

const (
	zgc        UnsupportedError = "ZGC"
	shenandoah UnsupportedError = "Shenandoah"
	epsilon    UnsupportedError = "Epsilon"
)

func (p *Parser) noteCollector(name string) {
	if name == "" || name == p.collector {
		return
	}
	if p.collector = name; !slices.Contains(p.facts.Collectors, name) {
		p.facts.Collectors = append(p.facts.Collectors, name)
	}
}

// readRemark reads the lines that belong to no collection: headers, mostly.
func (p *Parser) readRemark(line []byte) {
	if p.unifiedRemark(line) {
		return
	}
	switch {
	case starts(line, "CommandLine flags: "):
		p.legacyHeader(line[len("CommandLine flags: "):])
	case starts(line, "Tenure for "):
		p.facts.Version = "Tenure"
	case (starts(line, "OpenJDK ") || starts(line, "Java HotSpot")) && has(line, "), built on "):
		line, _, _ = bytes.Cut(line, []byte("), built on "))
		p.facts.Version = "JDK " + excerpt(line[bytes.LastIndexByte(line, '(')+1:], 40)
	case len(line) > 0 && isDigit(line[0]) && has(line, " GC log file created "):
		p.rotating = true
		p.facts.Continues = p.facts.Continues || p.facts.Runs == 0 && !p.runs.begun && p.legacy.records == 0
	case has(line, "OutOfMemoryError: ") && (has(line, ": Java heap space") || has(line, ": GC overhead limit")):
		p.facts.OutOfMemory++
	}
}

func excerpt(text []byte, limit int) string {
	return string(bytes.ToValidUTF8(bytes.TrimSpace(text[:min(len(text), limit)]), []byte("\ufffd")))
}

func (p *Parser) beginRun(header stamp) {
	p.abandonRecords()
	p.releaseLegacy()
	p.unified.reset()
	p.runs.begin(header)
}

func (p *Parser) legacyHeader(flags []byte) {
	if !p.rotating {
		p.beginRun(stamp{})
	}
	p.rotating, p.facts.Flags = false, excerpt(flags, 4096)
	for flag := range bytes.FieldsSeq(flags) {
		switch c := at(flag); {
		case c.accept("-XX:MaxHeapSize="):
			if n := c.integer(); c.ok && len(c.rest) == 0 && n <= maxSize {
				p.facts.MaxHeap = Bytes(n)
			}
		case c.accept("-XX:+Use"):
			p.noteName(c.rest)
		}
	}
}

// noteName reports whether name is a collector's, in a header or in a flag.
func (p *Parser) noteName(name []byte) bool {
	switch string(name) {
	case "Serial", "SerialGC":
		p.noteCollector(Serial)
	case "Parallel", "ParallelGC":
		p.noteCollector(Parallel)
	case "Concurrent Mark Sweep", "ConcMarkSweepGC":
		p.noteCollector(CMS)
	case "G1", "G1GC":
		p.noteCollector(G1)
	case "The Z Garbage Collector", "legacy single-generation mode":
		p.err = zgc
	case "Shenandoah", "ShenandoahGC":
		p.err = shenandoah
	case "Epsilon", "Epsilon GC":
		p.err = epsilon
	default:
		return false
	}
	return true
}

// unifiedRemark reports whether line is one of -Xlog's own that matters here.
func (p *Parser) unifiedRemark(line []byte) bool {
	split := 0
	if i := bytes.LastIndexByte(line, ']'); i >= 0 {
		split = min(i+len("] "), len(line))
	}
	prefix, c := line[:split], at(bytes.TrimRight(line[split:], " \t"))
	switch {
	case c.accept(`Safepoint "`):
		p.safepoints++
	case c.accept("Using ") && p.noteName(c.rest):
		p.beginRun(decorators(prefix))
	case string(c.rest) == "Heap":
		p.runs.extend(decorators(prefix))
	case !p.runs.begun:
		return false
	case c.accept("Version: Tenure"):
		p.facts.Version = "Tenure"
	case c.accept("Version: ") && ends(c.rest, " (release)"):
		p.facts.Version = "JDK " + excerpt(c.rest[:len(c.rest)-len(" (release)")], 40)
	case c.accept("Heap Max Capacity: "):
		if size := c.size(); c.ok {
			p.facts.MaxHeap = size
		}
	case c.accept("Heap Region Size: "), c.accept("Heap region size: "):
		if size := c.size(); c.ok {
			p.unified.regionSize = size
		}
	default:
		return false
	}
	return true
}

// A space is what a name in a pause's details stands for.
type space uint8

const (
	otherSpace space = iota
	youngSpace
	oldSpace
)

// spaceNamed also returns the collector that such a space is usual in.
func spaceNamed(name []byte) (s space, collector string, ok bool) {
	switch string(name) {
	case "DefNew":
		return youngSpace, Serial, true
	case "ParNew", "ASParNew":
		return youngSpace, CMS, true
	case "PSYoungGen":
		return youngSpace, Parallel, true
	case "Tenured", "ParOldGen", "PSOldGen":
		return oldSpace, "", true
	case "CMS", "ASCMS":
		return oldSpace, CMS, true
	case "Metaspace", "Perm", "PSPermGen":
		return otherSpace, "", true
	}
	return otherSpace, "", false
}

// leadingWord returns the letters that begin text.
func leadingWord(text []byte) []byte {
	for i, c := range text {
		if c|0x20 < 'a' || c|0x20 > 'z' {
			return text[:i]
		}
	}
	return text
}
