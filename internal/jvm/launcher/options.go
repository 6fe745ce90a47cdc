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

	"github.com/tenure-gc/tenure"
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
	heapFlags []string
	mode      mode
	main      string // a class, a jar or a module
	args      []string
	classPath string
	version   versionRequest
	counts    map[string]int // of the options that may be repeated
}

type versionRequest struct{ wanted, onStdout, only bool }

// The options whose values become system properties. A name that ends in a dot is numbered.
var moduleOptions = map[string]string{
	"-p": "jdk.module.path", "--module-path": "jdk.module.path", "--upgrade-module-path": "jdk.module.upgrade.path",
	"--limit-modules": "jdk.module.limitmods", "--add-modules": "jdk.module.addmods.", "--add-opens": "jdk.module.addopens.",
	"--add-exports": "jdk.module.addexports.", "--add-reads": "jdk.module.addreads.",
}

var (
	classPathOptions = []string{"-cp", "-classpath", "--class-path"}
	// A program would go wrong without these, so they are refused and not ignored.
	unsupported = []string{"-javaagent:", "-agentlib:", "-agentpath:", "-Xrunjdwp:", "-Xbootclasspath", "--patch-module", "--source", "--enable-preview"}
	// These ask for what is so anyway.
	redundant = []string{"-server", "-Xint", "-Xshare:off", "-Xshare:auto"}
)

func parse(args []string) (*command, error) {
	c := &command{mode: byClass, counts: map[string]int{}}
	c.Properties = map[string]string{}
	for len(args) > 0 && c.main == "" {
		arg := args[0]
		args = args[1:]
		name, value, joined := arg, "", false
		if strings.HasPrefix(arg, "--") {
			name, value, joined = strings.Cut(arg, "=")
		}
		takesValue := moduleOptions[name] != "" || slices.Contains(classPathOptions, name) || name == "-m" || name == "--module"
		if takesValue && !joined {
			if len(args) == 0 {
				return nil, fmt.Errorf("Error: %s requires an argument", name)
			}
			value, args = args[0], args[1:]
		}
		if takesValue {
			c.setValue(name, value)
		} else if err := c.set(arg); err != nil {
			return nil, err
		}
	}
	c.args = args
	if c.main == "" && !c.version.only {
		return nil, errors.New(usage)
	}
	switch _, err := os.Stat(c.main); {
	case c.mode == byJar && err != nil:
		return nil, errors.New("Error: Unable to access jarfile " + c.main)
	case c.mode == byClass && err == nil && strings.HasSuffix(c.main, ".java"):
		c.setValue("--add-modules", "ALL-DEFAULT")
		c.mode, c.main, c.args = bySource, "jdk.compiler/com.sun.tools.javac.launcher.Main", append([]string{c.main}, args...)
	}
	return c, nil
}

func (c *command) setValue(name, value string) {
	switch property := moduleOptions[name]; {
	case property != "":
		if strings.HasSuffix(property, ".") {
			c.counts[property]++
			property += strconv.Itoa(c.counts[property] - 1)
		}
		c.Properties[property], c.Arguments = value, append(c.Arguments, name+"="+value)
	case slices.Contains(classPathOptions, name):
		c.classPath = value
	default:
		c.mode, c.main = byModule, value
		c.Properties["jdk.module.main"], _, _ = strings.Cut(value, "/")
	}
}

func (c *command) set(arg string) error {
	switch arg {
	case "-jar":
		c.mode = byJar
	case "-version", "--version", "-showversion", "--show-version":
		c.version = versionRequest{true, strings.HasPrefix(arg, "--"), !strings.Contains(arg, "show")}
	case "-h", "-help", "--help", "-?":
		return errHelp
	default:
		if !strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "@") {
			c.main = arg
			return nil
		}
		c.Arguments = append(c.Arguments, arg)
		return c.setOption(arg)
	}
	return nil
}

func (c *command) setOption(arg string) error {
	switch name, target, _ := strings.Cut(arg, ":"); {
	case strings.HasPrefix(arg, "-D"):
		key, value, _ := strings.Cut(arg[2:], "=")
		if c.Properties[key] = value; key == "java.security.manager" && value != "disallow" {
			return errors.New("Error: Tenure does not support a security manager")
		}
	case strings.HasPrefix(arg, "-Xss"):
		size, ok := parseSize(arg[4:])
		if c.StackSize = size; !ok {
			return errors.New("Invalid thread stack size: " + arg)
		}
	case strings.HasPrefix(arg, "-XX:MaxDirectMemorySize="):
		_, text, _ := strings.Cut(arg, "=")
		size, ok := parseSize(text)
		if c.Properties["sun.nio.MaxDirectMemorySize"] = strconv.FormatUint(uint64(size), 10); !ok {
			return errors.New("Improperly specified VM option '" + target + "'")
		}
	case slices.Contains([]string{"-ea", "-da", "-enableassertions", "-disableassertions"}, name):
		c.Assertions = append(c.Assertions, vm.Assertion{Name: target, Enabled: name[1] == 'e'})
	case slices.Contains([]string{"-esa", "-dsa", "-enablesystemassertions", "-disablesystemassertions"}, arg):
		c.SystemAssertions = name[1] == 'e'
	case arg == "-XX:+UseBiasedLocking" || arg == "-XX:-UseBiasedLocking":
		fmt.Fprintln(os.Stderr, "Tenure VM warning: Option UseBiasedLocking was deprecated in version 15.0 and will likely be removed in a future release.")
	case slices.ContainsFunc(unsupported, func(prefix string) bool { return strings.HasPrefix(arg, prefix) }):
		return fmt.Errorf("Error: Tenure does not support %s", name)
	case !slices.Contains(redundant, arg):
		c.heapFlags = append(c.heapFlags, arg)
	}
	return nil
}

// searchPath returns java.class.path.
func (c *command) searchPath() string {
	switch {
	case c.mode == byJar:
		return c.main
	case c.mode == byModule && c.classPath == "":
		return ""
	}
	var entries []string
	for _, entry := range filepath.SplitList(cmp.Or(c.classPath, c.Properties["java.class.path"], os.Getenv("CLASSPATH"), ".")) {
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

// parseSize reads a size such as 512k.
func parseSize(text string) (size tenure.Bytes, ok bool) {
	digits := strings.TrimRight(text, "kKmMgG")
	shift := 10 * slices.Index([]string{"", "k", "m", "g"}, strings.ToLower(text[len(digits):]))
	n, err := strconv.ParseUint(digits, 10, 63-max(shift, 0))
	return tenure.Bytes(n) << max(shift, 0), err == nil && shift >= 0
}
