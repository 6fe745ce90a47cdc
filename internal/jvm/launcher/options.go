package launcher

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tenure-gc/tenure/hotspot/flags"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

// A mode is what names the main class. The values are LauncherHelper's.
type mode int

const (
	byClass mode = 1 + iota
	byJar
	byModule
	bySource
)

// A command is a command line of java's.
type command struct {
	vm.Options
	mode                               mode
	main                               string // a class, a jar or a module
	args                               []string
	classPath                          *string  // nil unless an option has set it
	source                             bool     // --source was given
	reports                            []string // the options that ask for one
	reportOnly, dryRun, verboseClasses bool
	sharing                            sharer
	counts                             map[string]int // of the options that may be repeated
}

// The options whose values become system properties. A name that ends in a dot is numbered.
var moduleOptions = map[string]string{
	"-p": "jdk.module.path", "--module-path": "jdk.module.path", "--upgrade-module-path": "jdk.module.upgrade.path",
	"--limit-modules": "jdk.module.limitmods", "--add-modules": "jdk.module.addmods.", "--add-opens": "jdk.module.addopens.",
	"--add-exports": "jdk.module.addexports.", "--add-reads": "jdk.module.addreads.", "--patch-module": "jdk.module.patch.",
	"--enable-native-access": "jdk.module.enable.native.access.",
}

// These become system properties too, but have their values only after "=", if they have any.
var propertyOptions = map[string]string{
	"--illegal-native-access": "jdk.module.illegal.native.access", "--sun-misc-unsafe-memory-access": "sun.misc.unsafe.memory.access",
	"--show-module-resolution": "jdk.module.showModuleResolution", "--validate-modules": "jdk.module.validation",
}

var (
	classPathOptions = []string{"-cp", "-classpath", "--class-path"}
	helpOptions      = []string{"-h", "-help", "--help", "-?"}
	// A program would go wrong without these, so they are refused and not ignored.
	unsupported = []string{"-javaagent:", "-agentlib:", "-agentpath:", "-Xrunjdwp:", "-Xbootclasspath:", "-Xbootclasspath/p:"}
	// These ask for what is so anyway.
	redundant = []string{"-server"}
)

func newCommand() *command {
	options := vm.Options{Properties: map[string]string{}, Patches: map[string][]string{}, Compilation: vm.DefaultCompilation}
	return &command{Options: options, mode: byClass, counts: map[string]int{}}
}

func takesValue(name string) bool {
	return moduleOptions[name] != "" || name == "--source" || name == "-d" || name == "--describe-module" || slices.Contains(classPathOptions, name)
}

func namesModule(word string) bool {
	return word == "-m" || word == "--module" || strings.HasPrefix(word, "--module=")
}

// Role implements [flags.Launcher].
func (c *command) Role(option string) flags.Role {
	switch {
	case takesValue(option):
		return flags.TakesValue
	case namesModule(option):
		return flags.Argument
	case option == "-jar", option == "--dry-run", slices.Contains(helpOptions, option), reports[option].alone:
		return flags.Command
	}
	return flags.Plain
}

// Claim implements [flags.Launcher].
func (c *command) Claim(option string) (claimed bool, err error) {
	name, value, _ := strings.Cut(option, "=")
	if property := propertyOptions[name]; property != "" {
		c.Properties[property] = cmp.Or(value, "true")
	}
	switch r, isReport := reportFor(option); {
	case isReport:
		c.reports, c.reportOnly = append(c.reports, option), c.reportOnly || r.alone
	case name == "--patch-module":
		return true, c.patch(value)
	case option == "--dry-run":
		c.dryRun = true
	case strings.HasPrefix(option, "-splash:"): // as where there is no display
	case takesValue(name):
		c.setValue(name, value)
	case option == "-jar":
		c.mode = byJar
	case slices.Contains(helpOptions, option):
		return true, errHelp
	default:
		c.Arguments = append(c.Arguments, option)
		return c.setOption(option)
	}
	return true, nil
}

// setMain takes what names the main class, and the program's arguments.
func (c *command) setMain(args []string) error {
	if len(args) > 0 && namesModule(args[0]) {
		name, module, joined := strings.Cut(args[0], "=")
		if args = args[1:]; joined {
			args = append([]string{module}, args...)
		}
		if len(args) == 0 {
			return fmt.Errorf("Error: %s requires an argument", name)
		}
		c.mode = byModule
		c.Properties["jdk.module.main"], _, _ = strings.Cut(args[0], "/")
	}
	if len(args) > 0 {
		c.main, c.args = args[0], args[1:]
	}
	if c.main == "" && !c.reportOnly && c.sharing.mode != shareDump {
		return errors.New(usage)
	}
	switch _, err := os.Stat(c.main); {
	case c.mode == byJar && err != nil:
		return errors.New("Error: Unable to access jarfile " + c.main)
	case c.mode == byClass && (c.source || err == nil && strings.HasSuffix(c.main, ".java")):
		c.setValue("--add-modules", "ALL-DEFAULT")
		c.mode, c.args = bySource, args
	}
	return nil
}

func (c *command) patch(value string) error {
	module, path, ok := strings.Cut(value, "=")
	if !ok {
		return errors.New("Missing '=' in --patch-module specification")
	}
	c.Patches[module] = filepath.SplitList(path) // the library refuses a second for one module
	c.setValue("--patch-module", value)
	return nil
}

func (c *command) setValue(name, value string) {
	property := moduleOptions[name]
	switch {
	case name == "--source":
		c.source, c.Properties["jdk.internal.javac.source"] = true, value
		return
	case property == "":
		c.classPath = new(expandAll(value))
		return
	}
	if strings.HasSuffix(property, ".") {
		c.counts[property]++
		property += strconv.Itoa(c.counts[property] - 1)
	}
	c.Properties[property], c.Arguments = value, append(c.Arguments, name+"="+value)
}

func (c *command) setOption(arg string) (claimed bool, err error) {
	switch name, target, _ := strings.Cut(arg, ":"); {
	case strings.HasPrefix(arg, "-D"):
		key, value, _ := strings.Cut(arg[2:], "=")
		if c.Properties[key] = value; key == "java.class.path" {
			c.classPath = &value
		}
	case name == "-Xbootclasspath/a":
		c.BootPath = append(c.BootPath, filepath.SplitList(target)...)
		c.Properties["jdk.boot.class.path.append"] = strings.Join(c.BootPath, string(filepath.ListSeparator))
	case isForSharing(arg):
		return true, c.sharing.set(arg)
	case isForCompiler(arg):
		return true, c.setCompilerOption(arg)
	case propertyOptions[strings.Split(arg, "=")[0]] != "":
	case arg == "-verbose" || arg == "-verbose:class":
		c.verboseClasses = true
	case arg == "--finalization=enabled" || arg == "--finalization=disabled":
		c.NoFinalization = strings.HasSuffix(arg, "disabled")
	case arg == "--enable-preview":
		c.Preview = true
	case strings.HasPrefix(arg, "-XX:ThreadStackSize="):
		_, text, _ := strings.Cut(arg, "=")
		kilobytes, ok := flags.ParseSize(text)
		if c.StackSize = min(kilobytes, 1<<30) << 10; !ok {
			return true, errors.New("Improperly specified VM option '" + target + "'")
		}
	case strings.HasPrefix(arg, "-Xss") || strings.HasPrefix(arg, "-ss"):
		_, text, _ := strings.Cut(arg, "ss")
		size, ok := flags.ParseSize(text)
		if c.StackSize = size; !ok {
			return true, errors.New("Invalid thread stack size: " + arg)
		}
	case strings.HasPrefix(arg, "-XX:MaxDirectMemorySize="):
		_, text, _ := strings.Cut(arg, "=")
		size, ok := flags.ParseSize(text)
		if c.Properties["sun.nio.MaxDirectMemorySize"] = strconv.FormatUint(uint64(size), 10); !ok {
			return true, errors.New("Improperly specified VM option '" + target + "'")
		}
	case slices.Contains([]string{"-ea", "-da", "-enableassertions", "-disableassertions"}, name):
		c.Assertions = append(c.Assertions, vm.Assertion{Name: target, Enabled: name[1] == 'e'})
	case slices.Contains([]string{"-esa", "-dsa", "-enablesystemassertions", "-disablesystemassertions"}, arg):
		c.SystemAssertions = name[1] == 'e'
	case arg == "-XX:+UseBiasedLocking" || arg == "-XX:-UseBiasedLocking":
		fmt.Fprintln(os.Stderr, "Tenure VM warning: Option UseBiasedLocking was deprecated in version 15.0 and will likely be removed in a future release.")
	case slices.ContainsFunc(unsupported, func(prefix string) bool { return strings.HasPrefix(arg, prefix) }):
		return true, fmt.Errorf("Error: Tenure does not support %s", name)
	default:
		return slices.Contains(redundant, arg), nil
	}
	return true, nil
}

// searchPath returns java.class.path.
func (c *command) searchPath() string {
	switch {
	case c.mode == byJar:
		return c.main
	case c.classPath != nil:
		return *c.classPath
	case c.mode == byModule:
		return expandAll(os.Getenv("CLASSPATH"))
	}
	return expandAll(cmp.Or(os.Getenv("CLASSPATH"), "."))
}

func expandAll(path string) string {
	var entries []string
	for _, entry := range filepath.SplitList(path) {
		entries = append(entries, expand(entry)...)
	}
	return strings.Join(entries, string(filepath.ListSeparator))
}

// expand replaces dir/* by the jars in dir.
func expand(entry string) (jars []string) {
	if filepath.Base(entry) != "*" {
		return []string{entry}
	}
	files, _ := os.ReadDir(filepath.Dir(entry)) // a missing entry of a class path is no error
	for _, f := range files {
		if strings.EqualFold(filepath.Ext(f.Name()), ".jar") {
			jars = append(jars, strings.TrimSuffix(entry, "*")+f.Name())
		}
	}
	return jars
}
