package system

import (
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

func addEnvironment(all vm.Natives) {
	all["java/util/TimeZone.getSystemTimeZoneID"] = func(t *vm.Thread, _ vm.Args) vm.Value {
		if zone, err := syscall(t, systemZone); err == nil {
			return vm.Object(t.NewString(strings.TrimPrefix(strings.TrimPrefix(zone, ":"), "posix/")))
		}
		return vm.Null
	}
	all["java/util/TimeZone.getSystemGMTOffsetID"] = func(t *vm.Thread, _ vm.Args) vm.Value {
		return vm.Object(t.NewString("GMT" + strings.TrimPrefix(time.Now().Format("Z07:00"), "Z")))
	}
	all["java/io/Console.encoding"] = vm.Nothing // null asks for the default
	all["java/io/Console.echo"] = setEcho
	// Updates of JDK 17 have one or the other.
	all["java/io/Console.istty"] = func(*vm.Thread, vm.Args) vm.Value { return isTerminal(unix.Stdin) & isTerminal(unix.Stdout) }
	all["java/io/Console.ttyStatus"] = func(*vm.Thread, vm.Args) vm.Value {
		return isTerminal(unix.Stdin) | isTerminal(unix.Stdout)<<1 | isTerminal(unix.Stderr)<<2
	}
}

func bytesOf(t *vm.Thread, s string) vm.Ref { return vm.NewArrayOf(t, []byte(s)) }

func systemZone() (string, error) {
	if zone := os.Getenv("TZ"); zone != "" {
		return zone, nil
	}
	if text, err := os.ReadFile("/etc/timezone"); err == nil && len(text) > 1 {
		return strings.TrimSpace(string(text)), nil
	}
	link, err := os.Readlink("/etc/localtime")
	if _, zone, ok := strings.Cut(link, "zoneinfo/"); ok {
		return zone, nil
	}
	return link, err
}

func isTerminal(fd int) vm.Value {
	_, err := unix.IoctlGetTermios(fd, unix.TCGETS)
	return vm.Bool(err == nil)
}

func setEcho(t *vm.Thread, a vm.Args) vm.Value {
	state, err := unix.IoctlGetTermios(unix.Stdin, unix.TCGETS)
	checkIO(t, err)
	was := state.Lflag&unix.ECHO != 0
	if state.Lflag &^= unix.ECHO; a.Bool(0) {
		state.Lflag |= unix.ECHO
	}
	checkIO(t, unix.IoctlSetTermios(unix.Stdin, unix.TCSETS, state))
	return vm.Bool(was)
}
