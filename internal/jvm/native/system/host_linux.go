package system

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

const unknownHost = "java/net/UnknownHostException"

// An ipStack decides once whether sockets use IPv6.
type ipStack struct{ ipv6 atomic.Pointer[bool] }

func (s *ipStack) hasIPv6(t *vm.Thread) bool {
	if s.ipv6.Load() == nil {
		property := t.NewString("java.net.preferIPv4Stack")
		has := !t.CallStatic("java/lang/Boolean", "getBoolean", "(Ljava/lang/String;)Z", vm.Object(property)).Bool()
		t.M.Blocking(func() { has = has && canUseIPv6() })
		s.ipv6.CompareAndSwap(nil, &has)
	}
	return *s.ipv6.Load()
}

func canUseIPv6() bool {
	fd, err := unix.Socket(unix.AF_INET6, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil || unix.Close(fd) != nil {
		return false
	}
	addresses, _ := os.ReadFile("/proc/net/if_inet6") // no file, no addresses
	return len(addresses) > 0
}

// The bits of a java.net.spi.InetAddressResolver.LookupPolicy.
const (
	wantIPv4 = 1 << iota
	wantIPv6
	ipv4First
	ipv6First
)

// addHost resolves names with Go's resolver. That follows nsswitch.conf, hosts and resolv.conf,
// and in a build with cgo leaves to the C library whatever else they ask for.
func addHost(all vm.Natives) {
	for _, class := range []string{"InetAddress", "Inet4Address", "Inet6Address"} {
		all["java/net/"+class+".init"] = vm.Nothing
	}
	for _, class := range []string{"java/net/Inet4AddressImpl", "java/net/Inet6AddressImpl"} {
		all.Add(class, vm.Natives{
			"getLocalHostName": func(t *vm.Thread, _ vm.Args) vm.Value { return vm.Object(t.NewString(doIO(t, os.Hostname))) },
			"getHostByAddr":    nameOfHost,
		})
	}
	all.Add("java/net/Inet4AddressImpl", vm.Natives{
		"lookupAllHostAddr": func(t *vm.Thread, a vm.Args) vm.Value { return lookUp(t, a.String(1), wantIPv4) },
		"isReachable0":      func(t *vm.Thread, a vm.Args) vm.Value { return reach(t, a.Ref(1), 0, a.Int(2), a.Ref(3)) },
	})
	all.Add("java/net/Inet6AddressImpl", vm.Natives{
		"lookupAllHostAddr(Ljava/lang/String;I)[Ljava/net/InetAddress;": func(t *vm.Thread, a vm.Args) vm.Value {
			return lookUp(t, a.String(1), a.Int(2))
		},
		"lookupAllHostAddr": func(t *vm.Thread, a vm.Args) vm.Value {
			order := []int32{ipv4First, ipv6First, 0}[t.Static(t.Class("java/net/InetAddress"), "preferIPv6Address")]
			return lookUp(t, a.String(1), wantIPv4|wantIPv6|order)
		},
		"isReachable0": func(t *vm.Thread, a vm.Args) vm.Value { return reach(t, a.Ref(1), a.Int(2), a.Int(3), a.Ref(4)) },
	})
	all["sun/net/spi/DefaultProxySelector.init"] = vm.Nothing // the desktop's proxies are not available
	all["sun/net/dns/ResolverConfigurationImpl.fallbackDomain0"] = func(t *vm.Thread, _ vm.Args) vm.Value {
		if _, domain, _ := strings.Cut(doIO(t, os.Hostname), "."); domain != "" {
			return vm.Object(t.NewString(domain))
		}
		return vm.Null
	}
	for i, name := range []string{"getLower0", "getUpper0"} {
		all["sun/net/PortConfig."+name] = func(t *vm.Thread, _ vm.Args) vm.Value {
			text, _ := syscall(t, func() ([]byte, error) { return os.ReadFile("/proc/sys/net/ipv4/ip_local_port_range") })
			if ports := strings.Fields(string(text)); len(ports) == 2 {
				return vm.Long(number(ports[i]))
			}
			return vm.Int(-1) // the library has a default
		}
	}
}

func lookUp(t *vm.Thread, name string, policy int32) vm.Value {
	network := map[int32]string{wantIPv4: "ip4", wantIPv6: "ip6", wantIPv4 | wantIPv6: "ip"}[policy&(wantIPv4|wantIPv6)]
	found, err := syscall(t, func() ([]netip.Addr, error) {
		return net.DefaultResolver.LookupNetIP(context.Background(), network, name)
	})
	if failure, ok := errors.AsType[*net.DNSError](err); ok && failure.Temporary() {
		t.Throw(unknownHost, name+": Temporary failure in name resolution")
	} else if err != nil {
		t.Throw(unknownHost, name+": Name or service not known")
	}
	var preferred, others []netip.Addr
	for _, address := range found {
		switch address = address.Unmap(); {
		case slices.Contains(preferred, address) || slices.Contains(others, address):
		case address.Is4() && policy&ipv6First != 0 || address.Is6() && policy&ipv4First != 0:
			others = append(others, address)
		default:
			preferred = append(preferred, address)
		}
	}
	found = slices.Concat(preferred, others)
	return vm.Object(t.ArrayOf(t.Class("java/net/InetAddress"), len(found), func(i int) vm.Ref {
		address := inetAddress{Addr: found[i]}
		if zone := address.Zone(); zone != "" {
			if link, err := syscall(t, func() (*net.Interface, error) { return net.InterfaceByName(zone) }); err == nil {
				address.scope = uint32(link.Index)
			}
		}
		return address.object(t, name)
	}))
}

func nameOfHost(t *vm.Thread, a vm.Args) vm.Value {
	address := net.IP(vm.Elements[byte](a.NonNull(1))).String()
	names, _ := syscall(t, func() ([]string, error) { return net.DefaultResolver.LookupAddr(context.Background(), address) })
	if len(names) == 0 { // the library wants no reason
		t.Throw(unknownHost, "")
	}
	return vm.Object(t.NewString(strings.TrimSuffix(names[0], ".")))
}

// reach knocks at the echo port, as HotSpot does without the right to ping. A refusal is an answer.
func reach(t *vm.Thread, address vm.Ref, scope, millis int32, from vm.Ref) vm.Value {
	const echo = 7
	target := net.TCPAddr{IP: slices.Clone(vm.Elements[byte](address)), Port: echo}
	if scope > 0 {
		target.Zone = strconv.Itoa(int(scope))
	}
	dialer := net.Dialer{Timeout: time.Duration(millis) * time.Millisecond}
	if from != nil {
		dialer.LocalAddr = &net.TCPAddr{IP: slices.Clone(vm.Elements[byte](from))}
	}
	var err error
	t.M.Blocking(func() {
		var answer net.Conn
		if answer, err = dialer.Dial("tcp", target.String()); err == nil {
			err = answer.Close()
		}
	})
	return vm.Bool(err == nil || errors.Is(err, unix.ECONNREFUSED))
}
