package library

import (
	"iter"
	"strings"
)

// A move says that some natives have gone to another class, or have gained a suffix.
type move struct{ from, to, suffix, methods string }

// The natives are written under their names in the latest update of JDK 17.
var moves = []move{
	{"java/lang/Object", "", "0", "wait"},
	{"java/lang/Thread", "", "0", "yield"},
	{"java/io/FileDescriptor", "", "0", "sync"},
	{"java/io/RandomAccessFile", "", "0", "length readBytes setLength writeBytes"},
	{"java/io/UnixFileSystem", "", "0", `checkAccess createDirectory createFileExclusively getLastModifiedTime getLength
		getSpace list setLastModifiedTime setPermission setReadOnly`},
	{"java/io/Console", "jdk/internal/io/JdkConsoleImpl", "", "echo"},
	{"java/lang/ref/Reference", "java/lang/ref/PhantomReference", "", "clear0"},
	{"java/net/InetAddressImplFactory", "java/net/InetAddress", "", "isIPv6Supported"},
	{"jdk/internal/reflect/NativeMethodAccessorImpl", "jdk/internal/reflect/DirectMethodHandleAccessor$NativeAccessor", "", "invoke0"},
	{"jdk/internal/reflect/NativeConstructorAccessorImpl", "jdk/internal/reflect/DirectConstructorHandleAccessor$NativeAccessor", "", "newInstance0"},
	{"sun/nio/ch/NativeThread", "", "0", "current signal"},
	{"sun/nio/ch/FileDispatcherImpl", "", "0", "init"},
	{"sun/nio/ch/FileDispatcherImpl", "sun/nio/ch/DatagramDispatcher", "", "dup0"},
	{"sun/nio/ch/FileDispatcherImpl", "sun/nio/ch/SocketDispatcher", "", "write0 writev0"},
	{"sun/nio/ch/FileDispatcherImpl", "sun/nio/ch/UnixDispatcher", "", "init close0 preClose0"},
	{"sun/nio/ch/FileDispatcherImpl", "sun/nio/ch/UnixFileDispatcherImpl", "", `closeIntFD force0 lock0 pread0 pwrite0 read0 readv0
		release0 seek0 setDirect0 size0 truncate0 write0 writev0`},
	{"sun/nio/ch/FileChannelImpl", "sun/nio/ch/UnixFileDispatcherImpl", "", "unmap0"},
	{"sun/nio/fs/UnixNativeDispatcher", "", "0", "fchmod fchown fstat futimens futimes read readdir write"},
}

var respelled = map[string]string{
	"java/lang/Thread.sleepNanos0":                      "java/lang/Thread.sleep0",
	"java/lang/Thread.currentCarrierThread":             "java/lang/Thread.currentThread",
	"jdk/net/LinuxSocketOptions.getTcpkeepAliveProbes0": "jdk/net/LinuxSocketOptions.getTcpKeepAliveProbes0",
	"jdk/net/LinuxSocketOptions.setTcpkeepAliveProbes0": "jdk/net/LinuxSocketOptions.setTcpKeepAliveProbes0",
}

// Renamed yields each other name that some release has for a native, and the name under
// which that is written. A name is a class, a dot and a method.
func Renamed() iter.Seq2[string, string] {
	return func(yield func(other, written string) bool) {
		for _, m := range moves {
			to := m.to
			if to == "" {
				to = m.from
			}
			for method := range strings.FieldsSeq(m.methods) {
				if !yield(to+"."+method+m.suffix, m.from+"."+method) {
					return
				}
			}
		}
		for other, written := range respelled {
			if !yield(other, written) {
				return
			}
		}
	}
}
