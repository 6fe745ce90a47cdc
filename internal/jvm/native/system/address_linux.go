package system

import (
	"encoding/binary"
	"net/netip"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

const (
	inet4Class = "java/net/Inet4Address"
	inet6Class = "java/net/Inet6Address"
)

// An inetAddress is an IP address, with the index of the interface that it belongs to or zero.
type inetAddress struct {
	netip.Addr
	scope uint32
}

// inet4 takes an address as the library holds it in an int.
func inet4(bits int32) (address [4]byte) {
	binary.BigEndian.PutUint32(address[:], uint32(bits))
	return address
}

// addressIn reads a java.net.InetAddress. It is not a safepoint.
func addressIn(t *vm.Thread, obj vm.Ref) inetAddress {
	if t.ClassOf(obj).Name != inet6Class {
		return inetAddress{Addr: netip.AddrFrom4(inet4(*vm.Scalar[int32](t, t.Get(obj, "holder"), "address")))}
	}
	holder := t.Get(obj, "holder6")
	return inetAddress{netip.AddrFrom16([16]byte(vm.Elements[byte](t.Get(holder, "ipaddress")))), uint32(*vm.Scalar[int32](t, holder, "scope_id"))}
}

// object returns a java.net.InetAddress. The name may be empty.
func (address inetAddress) object(t *vm.Thread, name string) vm.Ref {
	host, ip := tenure.Keep[tenure.Object](t.M, nil), address.Unmap()
	if name != "" {
		host.Set(t.NewString(name))
	}
	switch bytes := vm.Object(vm.NewArrayOf(t, ip.AsSlice())); {
	case ip.Is4():
		return t.Construct(inet4Class, "(Ljava/lang/String;[B)V", vm.Object(host.Get()), bytes)
	case address.scope == 0:
		return t.Construct(inet6Class, "(Ljava/lang/String;[B)V", vm.Object(host.Get()), bytes)
	default:
		return t.Construct(inet6Class, "(Ljava/lang/String;[BI)V", vm.Object(host.Get()), bytes, vm.Int(int32(address.scope)))
	}
}

// socketAddress takes an InetAddress and a port from the arguments at i and after it.
func socketAddress(t *vm.Thread, a vm.Args, i int, ipv6 bool) unix.Sockaddr {
	address, port := addressIn(t, a.NonNull(i)), int(a.Int(i+1))
	switch {
	case ipv6 && address.IsUnspecified():
		return &unix.SockaddrInet6{Port: port}
	case ipv6:
		return &unix.SockaddrInet6{Port: port, Addr: address.As16(), ZoneId: address.scope}
	case !address.Is4():
		t.Throw(socketException, "Protocol family unavailable")
	}
	return &unix.SockaddrInet4{Port: port, Addr: address.As4()}
}

func splitAddress(t *vm.Thread, both unix.Sockaddr) (address inetAddress, port vm.Value) {
	switch sa := both.(type) {
	case *unix.SockaddrInet4:
		return inetAddress{Addr: netip.AddrFrom4(sa.Addr)}, vm.Value(sa.Port)
	case *unix.SockaddrInet6:
		return inetAddress{netip.AddrFrom16(sa.Addr), sa.ZoneId}, vm.Value(sa.Port)
	}
	t.Throw(illegalArgument, "Protocol family unavailable")
	return address, port
}

// pathIn returns the bytes of a Unix socket's name, which may have none.
func pathIn(t *vm.Thread, address unix.Sockaddr) vm.Ref {
	if named, ok := address.(*unix.SockaddrUnix); ok && !strings.HasPrefix(named.Name, "@") {
		return bytesOf(t, named.Name)
	}
	return bytesOf(t, "")
}

// addAddressLayout tells the library how to write the system's structures itself.
func addAddressLayout(all vm.Natives) {
	var four unix.RawSockaddrInet4
	var six unix.RawSockaddrInet6
	for name, n := range map[string]uintptr{
		"AFINET": unix.AF_INET, "AFINET6": unix.AF_INET6,
		"sizeofSockAddr4": unsafe.Sizeof(four), "sizeofSockAddr6": unsafe.Sizeof(six),
		"sizeofFamily": unsafe.Sizeof(four.Family), "offsetFamily": unsafe.Offsetof(four.Family),
		"offsetSin4Port": unsafe.Offsetof(four.Port), "offsetSin4Addr": unsafe.Offsetof(four.Addr),
		"offsetSin6Port": unsafe.Offsetof(six.Port), "offsetSin6Addr": unsafe.Offsetof(six.Addr),
		"offsetSin6ScopeId": unsafe.Offsetof(six.Scope_id), "offsetSin6FlowInfo": unsafe.Offsetof(six.Flowinfo),
	} {
		all["sun/nio/ch/NativeSocketAddress."+name] = constant(vm.Value(n))
	}
}
