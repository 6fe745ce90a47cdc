// Package launcher is the java command: it reads java's command line, makes a heap and a
// virtual machine, and runs a program's main method.
package launcher

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/hotspot"
	"github.com/tenure-gc/tenure/hotspot/flags"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/library"
	"github.com/tenure-gc/tenure/internal/jvm/native/intrinsic"
	"github.com/tenure-gc/tenure/internal/jvm/native/management"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
	"github.com/tenure-gc/tenure/internal/process"
)

const usage = `Usage: tenure java [options] CLASS [args...]
   or  tenure java [options] -jar FILE [args...]
   or  tenure java [options] -m MODULE[/CLASS] [args...]
   or  tenure java [options] FILE.java [args...]

The options are java's (-cp, -D, -ea, -Xss, -p, --add-opens, -version) and the
flags of "tenure run". The class library is that of an installed JDK 17, 21 or 25.`

var errHelp = errors.New("help was asked for")

// Main runs a command line and returns its exit status. The caller must then end the
// process, since the program's daemon threads are still running. Agents see the VM
// before it boots.
func Main(args []string, agents ...func(*vm.VM)) (status int) {
	c := newCommand()
	beans := new(management.Beans)
	tables := sync.OnceValues(func() (vm.Natives, vm.Intrinsics) { return natives(beans), intrinsic.All() })
	opts := hotspot.Options{Launcher: c, Check: c.check, Adjust: func(cfg *config.Config) {
		cfg.Memory.HugePages = cmp.Or(cfg.Memory.HugePages, new(true))
		process.HastenStartup(*cfg.Memory.HugePages)
		go func() { // on another core
			tables()
			_, _ = user.Current() // which remembers its answer for the boot
		}()
	}}
	started, err := hotspot.Start(args, opts)
	if errors.Is(err, errHelp) {
		fmt.Println(usage)
		return 0
	}
	if err != nil {
		return opts.Report(err)
	}
	defer started.Abandon()
	c.sharing.started = started
	defer c.sharing.making.Wait()
	if err := c.sharing.start(c.Installation); err != nil || c.sharing.mode == shareDump {
		return reportSharing(err)
	}
	if err := c.sharing.offer(&c.Options, filepath.SplitList(c.searchPath())); err != nil {
		return reportSharing(err)
	}
	beans.Attach(started)
	c.Heap = started.Heap
	c.Natives, c.Intrinsics = tables()
	obeyCodeDetails(c.Natives, started)
	c.addProperties()
	c.LogClass = started.LogClass
	machine := vm.New(c.Options)
	if c.verboseClasses {
		started.SetVerboseClasses(true)
	}
	_, logged := started.LogsClasses()
	machine.LogsClasses.Store(logged)
	go shareProcessors(machine)
	tools := newTools(started, machine)
	for _, agent := range agents {
		agent(machine)
	}
	if status, err = machine.Run(func(t *vm.Thread) { tools.publish(t); c.run(t) }); err != nil {
		fmt.Println(err)
		return status
	}
	return cmp.Or(reportSharing(c.sharing.finish(machine)), status)
}

// check takes what follows the options, and opens the class library.
func (c *command) check(args []string) error {
	err := c.setMain(args)
	if err == nil {
		err = c.openLibrary()
	}
	if err == nil && c.mode == bySource {
		c.main = c.Release.SourceLauncher
	}
	if err != nil {
		return &flags.LauncherError{Message: err.Error(), Cause: err}
	}
	return nil
}

func (c *command) openLibrary() (err error) {
	if runtime.GOOS != "linux" {
		return errors.New("Error: Java programs run only on Linux")
	}
	var warning string
	if c.Installation, warning, err = library.Open(); warning != "" {
		fmt.Fprintln(os.Stderr, "Tenure VM warning:", warning)
	}
	if err != nil {
		return fmt.Errorf("Error: %w", err)
	}
	return nil
}

func (c *command) addProperties() {
	all := map[string]string{
		"java.home": c.Home, "sun.boot.library.path": filepath.Join(c.Home, "lib"),
		"java.library.path":          strings.TrimPrefix(os.Getenv("LD_LIBRARY_PATH")+":/usr/java/packages/lib:/usr/lib64:/lib64:/lib:/usr/lib", ":"),
		"java.vm.specification.name": "Java Virtual Machine Specification", "java.vm.specification.vendor": "Oracle Corporation",
		"java.vm.specification.version": c.Release.String(), "java.vm.name": "Tenure 64-Bit VM", "java.vm.vendor": "Tenure",
		"java.vm.version": c.Release.String(), "java.vm.info": c.executionMode(), "jdk.debug": "release",
		"sun.java.launcher": "SUN_STANDARD", "sun.java.command": strings.Join(append([]string{c.main}, c.args...), " "),
	}
	if c.executionMode() != interpreted {
		all["sun.management.compiler"] = "Tenure 64-Bit Compiler"
	}
	if c.sharing.opened != nil {
		all["java.vm.info"] += ", sharing"
	}
	maps.Copy(all, c.Properties)
	all["java.class.path"] = c.searchPath()
	c.Properties = all
}

const helper = "sun/launcher/LauncherHelper"

func (c *command) run(t *vm.Thread) {
	if c.report(t); c.reportOnly {
		return
	}
	name := t.NewString(c.main)
	class := t.VM.Mirrored(t.CallStatic(helper, "checkAndLoadMain", "(ZILjava/lang/String;)Ljava/lang/Class;",
		vm.Bool(true), vm.Value(c.mode), vm.Object(name)).Ref())
	if c.dryRun {
		return
	}
	onInstance, withoutArguments := c.Release.Main(func(name string) int64 { return t.Static(t.Class(helper), name).Long() })
	t.Initialize(class)
	descriptor, given := "()V", tenure.Keep(t.M, t.NewStrings(c.args))
	var args []vm.Value
	if onInstance {
		args = append(args, vm.Object(t.Instantiate(class.DeclaredMethod(classfile.Constructor, "()V"))))
	}
	if !withoutArguments {
		descriptor, args = "([Ljava/lang/String;)V", append(args, vm.Object(given.Get()))
	}
	t.Call(class.FindMethod("main", descriptor), args...)
}
