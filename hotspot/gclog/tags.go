package gclog

import (
	"slices"
	"strings"
)

// A level says how much a message matters.
type level int

const (
	trace level = iota
	debug
	info
	warning
	errorLevel
	off
)

var levelNames = []string{"trace", "debug", "info", "warning", "error", "off"}

// A tagSet is one of the combinations of tags that messages are logged under.
type tagSet int

const (
	gc tagSet = iota
	gcAge
	gcAlloc
	gcClassHisto
	gcCPU
	gcErgoCSet
	gcErgoHeap
	gcErgoIHOP
	gcHeap
	gcHeapCoops
	gcHeapExit
	gcHeapNUMA
	gcHumongous
	gcIHOP
	gcInit
	gcJNI
	gcMarking
	gcMetaspace
	gcPeriodic
	gcPhases
	gcPhasesRef
	gcPhasesStart
	gcPromotion
	gcRef
	gcRefine
	gcStart
	gcTask
	gcTLAB
	gcVerify
	gcVerifyStart
	logging
	safepoint
	classLoad
	classUnload
	cds
	tagSetCount
)

var tagSetNames = [tagSetCount]string{
	gc:            "gc",
	gcAge:         "gc,age",
	gcAlloc:       "gc,alloc",
	gcClassHisto:  "gc,classhisto",
	gcCPU:         "gc,cpu",
	gcErgoCSet:    "gc,ergo,cset",
	gcErgoHeap:    "gc,ergo,heap",
	gcErgoIHOP:    "gc,ergo,ihop",
	gcHeap:        "gc,heap",
	gcHeapCoops:   "gc,heap,coops",
	gcHeapExit:    "gc,heap,exit",
	gcHeapNUMA:    "gc,heap,numa",
	gcHumongous:   "gc,humongous",
	gcIHOP:        "gc,ihop",
	gcInit:        "gc,init",
	gcJNI:         "gc,jni",
	gcMarking:     "gc,marking",
	gcMetaspace:   "gc,metaspace",
	gcPeriodic:    "gc,periodic",
	gcPhases:      "gc,phases",
	gcPhasesRef:   "gc,phases,ref",
	gcPhasesStart: "gc,phases,start",
	gcPromotion:   "gc,promotion",
	gcRef:         "gc,ref",
	gcRefine:      "gc,refine",
	gcStart:       "gc,start",
	gcTask:        "gc,task",
	gcTLAB:        "gc,tlab",
	gcVerify:      "gc,verify",
	gcVerifyStart: "gc,verify,start",
	logging:       "logging",
	safepoint:     "safepoint",
	classLoad:     "class,load",
	classUnload:   "class,unload",
	cds:           "cds",
}

// knownTags are the tags that JDK 17 accepts.
var knownTags = strings.Fields(`
	add age alloc annotation arguments attach barrier biasedlocking blocks bot breakpoint
	bytecode cds census class classhisto cleanup codecache compaction compilation condy
	constantpool constraints container coops cpu cset data datacreation dcmd decoder
	defaultmethods director dump dynamic ergo event exceptions exit fingerprint free freelist
	gc handshake hashtables heap humongous ihop iklass indy init inlining install interpreter
	itables jfr jit jni jvmci jvmti lambda library liveness load loader logging malloc map mark
	marking membername memops metadata metaspace methodcomparator methodhandles mirror mmu
	module monitorinflation monitormismatch nestmates nmethod nmt normalize numa objecttagging
	obsolete oldobject oom oopmap oops oopstorage os owner pagesize parser patch path perf
	periodic phases plab placeholders preorder preview promotion protectiondomain ptrqueue
	purge record redefine ref refine region reloc remset resolve safepoint sampling scavenge
	sealed setting smr stackbarrier stackmap stacktrace stackwalk start startup startuptime
	state stats streaming stringdedup stringtable subclass survivor suspend sweep symboltable
	system table task thread throttle time timer tlab tracking trimnative unload unshareable
	update valuebasedclasses verification verify vmmutex vmoperation vmthread vtables
	vtablestubs workgang`)

// A selection is one item of an -Xlog option's list, such as gc+heap*=debug.
type selection struct {
	tags     []string // none for "all"
	wildcard bool
	level    level
}

func (s selection) matches(set tagSet) bool {
	// A line for every object slows a program a thousandfold, which nobody who
	// writes gc*=trace is asking for.
	if set == gcAlloc && s.level == trace && !slices.Contains(s.tags, "alloc") {
		return false
	}
	have := strings.Split(tagSetNames[set], ",")
	for _, tag := range s.tags {
		if !slices.Contains(have, tag) {
			return false
		}
	}
	return s.wildcard || len(s.tags) == len(have)
}

func (s selection) String() string {
	name := strings.Join(s.tags, "+")
	if s.wildcard {
		name += "*"
	}
	return name
}
