// Package library finds a JDK's class library, and says how those of JDK 17, 21 and 25
// differ in what they want of a virtual machine. No other package compares versions.
package library

import "strconv"

// A Release describes the library of one major version.
type Release struct {
	Major int

	// ThreadDetails is the field of a Thread that leads to its priority, daemon, stackSize
	// and threadStatus. It is empty if the Thread has them itself.
	ThreadDetails string
	// GroupsListThreads says that the VM must add its own threads to their groups.
	GroupsListThreads bool
	// FirstThreadID follows the main thread's, if the VM holds the counter.
	FirstThreadID int64
	// ScopedValues says that each thread needs a place for its cache of them.
	ScopedValues bool

	// MirrorHoldsModifiers says that a Class has the fields modifiers and primitive.
	MirrorHoldsModifiers bool
	// LinksWithIndex says that linking a dynamic entry takes its place in the constant pool.
	LinksWithIndex bool
	// ReflectsByHandles says that core reflection needs java.lang.invoke to have been started.
	ReflectsByHandles bool
	// SecurityManager says that a program can install one.
	SecurityManager bool
	Walker          Walker

	// WrapMemory is the constructor of a DirectByteBuffer that takes an address and a size.
	WrapMemory string
	// EncodingProperty is what SystemProps$Raw calls the locale's encoding.
	EncodingProperty string
	// FileCalls are the bits by which UnixNativeDispatcher learns that it may use openat,
	// extended attributes and every way of setting times.
	FileCalls int32
	// CommandPermissions says that the description of a diagnostic command names a permission.
	CommandPermissions bool

	// SourceLauncher is the main class that runs a program from its source.
	SourceLauncher string
	// Main says which main method LauncherHelper has found, given a reader of its static fields.
	Main func(static func(name string) int64) (onInstance, withoutArguments bool)
}

// A Walker describes how a StackWalker asks for frames, which is in batches. The last three
// arguments of its natives are always a size, an index at which to start, and an array.
type Walker struct {
	// Member is the field of a frame's description that leads to its method.
	Member string
	// Compact says that this holds a ResolvedMethodName, or just a Class, and not a MemberName.
	// The size then includes the places before the start, and the answer is a count.
	Compact bool
}

var jdk17 = Release{
	Major: 17, GroupsListThreads: true, LinksWithIndex: true, SecurityManager: true, Walker: Walker{Member: "memberName"},
	WrapMemory: "(JI)V", EncodingProperty: "file_encoding", FileCalls: 2 | 4 | 8 | 16 | 32, CommandPermissions: true,
	SourceLauncher: "jdk.compiler/com.sun.tools.javac.launcher.Main",
	Main:           func(func(string) int64) (_, _ bool) { return false, false },
}

func jdk21() Release {
	r := jdk17
	r.Major, r.LinksWithIndex, r.WrapMemory = 21, false, "(JJ)V"
	r.ReflectsByHandles = true
	r.ThreadDetails, r.GroupsListThreads, r.FirstThreadID, r.ScopedValues = "holder", false, 2, true
	r.Main = func(static func(string) int64) (_, _ bool) {
		form := static("mainType")
		return form&static("MAIN_NONSTATIC") != 0, form&static("MAIN_WITHOUT_ARGS") != 0
	}
	return r
}

func jdk25() Release {
	r := jdk21()
	r.Major, r.FirstThreadID, r.MirrorHoldsModifiers = 25, 4, true
	r.SecurityManager, r.CommandPermissions = false, false
	r.Walker = Walker{Member: "classOrMemberName", Compact: true}
	r.EncodingProperty, r.FileCalls = "native_encoding", 2|8
	r.SourceLauncher = "jdk.compiler/com.sun.tools.javac.launcher.SourceLauncher"
	r.Main = func(static func(string) int64) (_, _ bool) {
		return static("isStaticMain") == 0, static("noArgMain") != 0
	}
	return r
}

// Releases are those that the VM can boot, the oldest first.
var Releases = []Release{jdk17, jdk21(), jdk25()}

const classVersionBias = 44

// ClassVersion returns the major version of the release's own class files.
func (r *Release) ClassVersion() uint16 { return uint16(r.Major) + classVersionBias }

func (r *Release) String() string { return strconv.Itoa(r.Major) }
