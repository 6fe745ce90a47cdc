package parse

import (
	"bytes"
	"slices"
)

// The collectors, as [Facts] names them.
const (
	Serial     = "Serial"
	Parallel   = "Parallel"
	CMS        = "CMS"
	G1         = "G1"
	ZGC        = "ZGC"
	Shenandoah = "Shenandoah"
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
	_, flags, isHeader := bytes.Cut(line, []byte("CommandLine flags:")) // which may follow a prefix such as syslog's
	switch {
	case isHeader:
		p.legacyHeader(flags)
	case starts(line, "-XX:") && has(line, " -XX:+PrintCommandLineFlags"):
		p.noteFlags(line)
	case has(line, "k page, physical "):
		c := at(line)
		c.after("physical ")
		if kb := c.integer(); c.ok && kb <= maxSize>>10 {
			p.facts.RAM = Bytes(kb << 10)
		}
	case starts(line, "Tenure for "):
		p.facts.Version = "Tenure"
	case (starts(line, "OpenJDK ") || starts(line, "Java HotSpot")) && has(line, "), built on "):
		line, _, _ = bytes.Cut(line, []byte("), built on "))
		p.facts.Version = "JDK " + excerpt(line[bytes.LastIndexByte(line, '(')+1:], 40)
	case len(line) > 0 && isDigit(line[0]) && has(line, " GC log file created "):
		p.rotating = true
		p.facts.Continues = p.facts.Continues || p.facts.Runs == 0 && !p.runs.begun && !p.legacy.waiting && len(p.runs.held) == 0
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
	p.runs.begin(p.dated(header))
	p.stopped, p.legacy.marking = false, false
}

func (p *Parser) legacyHeader(flags []byte) {
	if !p.rotating {
		p.beginRun(stamp{})
	}
	p.rotating = false
	p.noteFlags(flags)
}

func (p *Parser) noteFlags(flags []byte) {
	p.facts.Flags = excerpt(flags, 32<<10)
	for flag := range bytes.FieldsSeq(flags) {
		switch c := at(flag); {
		case c.accept("-XX:MaxHeapSize="), c.accept("-Xmx"):
			if size, ok := FlagSize(string(c.rest)); ok {
				p.facts.MaxHeap = size
			}
		case c.accept("-XX:G1HeapRegionSize="):
			p.facts.RegionSize, _ = FlagSize(string(c.rest))
		case c.accept("-XX:+Use"):
			p.noteName(c.rest)
		}
	}
}

// FlagSize reads the value of a flag, such as "512m" or "200".
func FlagSize(value string) (size Bytes, ok bool) {
	c := at(bytes.ToUpper([]byte(value + "B")))
	if size = c.size(); !c.ok {
		return 0, false
	}
	return size, true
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
	case "The Z Garbage Collector", "ZGC":
		p.noteCollector(ZGC)
	case "Shenandoah", "ShenandoahGC":
		p.noteCollector(Shenandoah)
	case "Epsilon", "Epsilon GC":
		p.err = ErrEpsilon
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
	prefix, c := line[:split], at(line[split:])
	switch {
	case c.accept("jvm_args: "): // -Xlog:arguments
		p.noteFlags(c.rest)
	case starts(c.rest, "Out Of Memory (") && p.collector == ZGC:
		p.facts.OutOfMemory++
	case p.collector == Shenandoah && c.accept("Metaspace: "):
		if change, _ := c.change(); c.ok {
			p.unified.metaspace = change.After
		}
	case starts(c.rest, "Failed to allocate ") && p.collector == Shenandoah:
		p.facts.Refused++
	case c.accept("Using ") && p.noteName(c.rest), c.accept("Initializing The Z") && p.noteName([]byte(ZGC)):
		p.beginRun(decorators(prefix))
	case string(c.rest) == "Heap":
		p.runs.extend(p.dated(decorators(prefix)))
	case !p.runs.begun:
		return false
	case c.accept("Version: Tenure"):
		p.facts.Version = "Tenure"
	case c.accept("Version: ") && ends(c.rest, " (release)"):
		p.facts.Version = "JDK " + excerpt(c.rest[:len(c.rest)-len(" (release)")], 40)
	case c.accept("Memory: "):
		size := c.size()
		if c.ok {
			p.facts.RAM = size
		}
		return c.ok
	case c.accept("Heap Max Capacity: "), c.accept("Max Capacity: "):
		if size := c.size(); c.ok {
			p.facts.MaxHeap = size
		}
	case c.accept("Heap Region Size: "), c.accept("Heap region size: "):
		if size := c.size(); c.ok {
			p.unified.regionSize, p.facts.RegionSize = size, size
		}
	default:
		return false
	}
	return true
}

// A space is what a name in a pause's details stands for.
type space uint8

const (
	noSpace space = iota
	youngSpace
	oldSpace
	metaspace // or the permanent generation, before JDK 8
)

// spaces has, with each name, the collector that such a space is usual in.
var spaces = [...]struct {
	name      string
	space     space
	collector string
}{
	{"DefNew", youngSpace, Serial}, {"ParNew", youngSpace, CMS}, {"ASParNew", youngSpace, CMS}, {"PSYoungGen", youngSpace, Parallel},
	{"Metaspace", metaspace, ""}, {"Perm", metaspace, ""}, {"PSPermGen", metaspace, ""}, {"CMS Perm", metaspace, CMS},
	{"Tenured", oldSpace, ""}, {"ParOldGen", oldSpace, ""}, {"PSOldGen", oldSpace, ""}, {"CMS", oldSpace, CMS}, {"ASCMS", oldSpace, CMS},
}

// spaceNamed looks at how text begins, since anything may be glued to a name.
func spaceNamed(text []byte) (s space, collector string) {
	for i := range spaces {
		if known := &spaces[i]; starts(text, known.name) {
			return known.space, known.collector
		}
	}
	return noSpace, ""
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
