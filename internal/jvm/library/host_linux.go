package library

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
		hosts, _ := syscall(t, func() ([]byte, error) { return os.ReadFile("/etc/hosts") }) // no file, no names
		found := addressesIn(string(hosts), name)
		if len(found) == 0 {
			t.Throwf("java/net/UnknownHostException", "%s: not in /etc/hosts, and this VM asks no name server", name)
		}
		return vm.Object(t.ArrayOf(t.Class("java/net/InetAddress"), len(found), func(i int) vm.Ref {
			address := vm.NewArrayOf(t, found[i].AsSlice())
			return t.Construct("java/net/Inet4Address", "(Ljava/lang/String;[B)V", a.Value(1), vm.Object(address))
		}))
	}
}

func addressesIn(hosts, name string) (found []netip.Addr) {
	for line := range strings.Lines(hosts) {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		if !slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, name) }) {
			continue
		}
		if address, err := netip.ParseAddr(words[0]); err == nil && address.Is4() {
			found = append(found, address)
		}
	}
	return found
}
