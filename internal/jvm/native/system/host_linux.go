package system

import (
	"net/netip"
	"os"
	"slices"
	"strings"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

// addHost lets a program learn the name and address of its own machine, as
// logging libraries and RuntimeMXBean.getName do. There are no sockets, so names
// come only from the hosts file.
func addHost(all vm.Natives) {
	for _, class := range []string{"InetAddress", "Inet4Address", "Inet6Address"} {
		all["java/net/"+class+".init"] = vm.Nothing
	}
	all["java/net/InetAddressImplFactory.isIPv6Supported"] = constant(vm.Bool(false))
	all["java/net/Inet4AddressImpl.getLocalHostName"] = func(t *vm.Thread, _ vm.Args) vm.Value {
		return vm.Object(t.NewString(doIO(t, os.Hostname)))
	}
	all["java/net/Inet4AddressImpl.lookupAllHostAddr"] = func(t *vm.Thread, a vm.Args) vm.Value {
		name := a.String(1)
		var found []netip.Addr
		for _, h := range hosts(t) {
			if slices.ContainsFunc(h.names, func(known string) bool { return strings.EqualFold(known, name) }) {
				found = append(found, h.address)
			}
		}
		if len(found) == 0 {
			throwUnknown(t, name)
		}
		return vm.Object(t.ArrayOf(t.Class("java/net/InetAddress"), len(found), func(i int) vm.Ref {
			address := vm.NewArrayOf(t, found[i].AsSlice())
			return t.Construct("java/net/Inet4Address", "(Ljava/lang/String;[B)V", a.Value(1), vm.Object(address))
		}))
	}
	all["java/net/Inet4AddressImpl.getHostByAddr"] = func(t *vm.Thread, a vm.Args) vm.Value {
		address, _ := netip.AddrFromSlice(vm.Elements[byte](a.NonNull(1)))
		known := hosts(t)
		i := slices.IndexFunc(known, func(h host) bool { return h.address == address })
		if i < 0 {
			throwUnknown(t, address.String())
		}
		return vm.Object(t.NewString(known[i].names[0]))
	}
	// Those who ask, such as the seeding of SecureRandom, are ready for this exception.
	all["java/net/NetworkInterface.init"] = vm.Nothing
	for _, name := range []string{"getAll", "getByName0", "getByIndex0", "getByInetAddress0", "boundInetAddress0"} {
		all["java/net/NetworkInterface."+name] = vm.Do(func(t *vm.Thread, _ vm.Args) {
			t.Throw("java/net/SocketException", "this VM has no network interfaces")
		})
	}
}

func throwUnknown(t *vm.Thread, name string) {
	t.Throwf("java/net/UnknownHostException", "%s: not in /etc/hosts, and this VM asks no name server", name)
}

type host struct {
	address netip.Addr
	names   []string
}

func hosts(t *vm.Thread) (all []host) {
	text, _ := syscall(t, func() ([]byte, error) { return os.ReadFile("/etc/hosts") }) // no file, no names
	for line := range strings.Lines(string(text)) {
		line, _, _ = strings.Cut(line, "#")
		if words := strings.Fields(line); len(words) > 1 {
			if address, err := netip.ParseAddr(words[0]); err == nil && address.Is4() {
				all = append(all, host{address, words[1:]})
			}
		}
	}
	return all
}
