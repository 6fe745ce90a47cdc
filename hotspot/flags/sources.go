package flags

import (
	"fmt"
	"slices"
	"strings"
)

// An option is one argument, and where it was found.
type option struct {
	text   string
	origin origin
}

type origin string

const (
	fromCommandLine  origin = "command line"
	fromEnvironment  origin = "environment"
	fromSettingsFile origin = "config file"
)

const (
	optionsFilePrefix  = "-XX:VMOptionsFile="
	settingsFilePrefix = "-XX:Flags="
)

// gather returns the options of every source, lowest priority first, and the
// arguments that follow those of the command line.
func gather(args []string, env Env) (options []option, rest []string, err error) {
	launcher, err := launcherVariable(env)
	if err != nil {
		return nil, nil, err
	}
	command, rest, err := env.leadingOptions(args)
	if err != nil {
		return nil, nil, err
	}
	first, err := variable("JAVA_TOOL_OPTIONS", env)
	if err != nil {
		return nil, nil, err
	}
	last, err := variable("_JAVA_OPTIONS", env)
	if err != nil {
		return nil, nil, err
	}
	for _, source := range []struct {
		words  []string
		origin origin
	}{{first, fromEnvironment}, {append(launcher, command...), fromCommandLine}, {last, fromEnvironment}} {
		words, err := expandOptionsFile(source.words)
		if err != nil {
			return nil, nil, err
		}
		for _, word := range words {
			options = append(options, option{word, source.origin})
		}
	}
	options, err = expandSettingsFile(options)
	return options, rest, err
}

func variable(name string, env Env) ([]string, error) {
	text := env.Getenv(name)
	if text == "" {
		return nil, nil
	}
	fmt.Fprintf(env.Stderr, "Picked up %s: %s\n", name, text)
	words, closed := split(text, variableSyntax)
	if !closed {
		return nil, refuse("Unmatched quote in %s", name)
	}
	return words, nil
}

// launcherVariable differs from the other two in its messages, and in that it
// may name argument files.
func launcherVariable(env Env) ([]string, error) {
	const name = "JDK_JAVA_OPTIONS"
	text := env.Getenv(name)
	if text == "" {
		return nil, nil
	}
	fmt.Fprintf(env.Stderr, "NOTE: Picked up %s: %s\n", name, text)
	words, closed := split(text, variableSyntax)
	if !closed {
		return nil, &LauncherError{Message: "Error: Unmatched quote in environment variable " + name}
	}
	options, rest, err := env.leadingOptions(words)
	if i := slices.IndexFunc(options, func(o string) bool { return env.role(o) == Command }); i >= 0 {
		return nil, &LauncherError{Message: fmt.Sprintf("Error: Option %s is not allowed in environment variable %s", options[i], name)}
	}
	if len(rest) > 0 {
		return nil, &LauncherError{Message: "Error: Cannot specify main class in environment variable " + name}
	}
	return options, err
}

// leadingOptions cuts args at the first that is not an option, and expands
// the argument files ahead of it. A file cannot name another.
func (e Env) leadingOptions(args []string) (options, rest []string, err error) {
	waiting := "" // an option whose value is the next word
	for i, arg := range args {
		words := []string{arg}
		switch path, isFile := strings.CutPrefix(arg, "@"); {
		case !isFile || path == "":
		case path[0] == '@':
			words[0] = path
		default:
			text, err := readText(path)
			if err != nil {
				return nil, nil, &LauncherError{fmt.Sprintf("Error: could not open `%s'%s", path, unlessMissing(err)), err}
			}
			words, _ = split(text, argumentFileSyntax) // a line's end closes a quote
		}
		for n, word := range words {
			switch role := e.role(word); {
			case waiting != "":
				options, waiting = append(options, waiting+"="+word), ""
			case role == Argument:
				return options, slices.Concat(words[n:], args[i+1:]), nil
			case role == TakesValue:
				waiting = word
			default:
				options = append(options, word)
			}
		}
	}
	if waiting != "" {
		return nil, nil, &LauncherError{Message: "Error: " + waiting + " requires an argument"}
	}
	return options, nil, nil
}

// expandOptionsFile replaces a source's -XX:VMOptionsFile by the file's options.
func expandOptionsFile(words []string) ([]string, error) {
	namesFile := func(word string) bool { return strings.HasPrefix(word, optionsFilePrefix) }
	i := slices.IndexFunc(words, namesFile)
	if i < 0 {
		return words, nil
	}
	before, path, after := words[:i], words[i][len(optionsFilePrefix):], words[i+1:]
	if j := slices.IndexFunc(after, namesFile); j >= 0 {
		return nil, refuse("The option '%s' is already specified so the specification of '%s' is an error.", words[i], after[j])
	}
	inside, err := readOptions(path, fmt.Sprintf("options file '%s'", path))
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(inside, namesFile) {
		return nil, refuse("A VM options file may not refer to a VM options file. "+
			"Specification of '-XX:VMOptionsFile=<file-name>' in the options file '%s' is an error.", path)
	}
	return slices.Concat(before, inside, after), nil
}

// expandSettingsFile puts the entries of the last -XX:Flags file ahead of
// everything else.
func expandSettingsFile(all []option) ([]option, error) {
	var options, entries []option
	var paths []string
	for _, o := range all {
		if path, ok := strings.CutPrefix(o.text, settingsFilePrefix); ok {
			paths = append(paths, path)
		} else {
			options = append(options, o)
		}
	}
	if len(paths) == 0 {
		return options, nil
	}
	path := paths[len(paths)-1]
	words, err := readOptions(path, "settings file "+path)
	for _, word := range words {
		entries = append(entries, option{"-XX:" + word, fromSettingsFile})
	}
	return append(entries, options...), err
}

func readOptions(path, description string) ([]string, error) {
	text, err := readText(path)
	if err != nil {
		return nil, refuse("Could not open %s%s", description, unlessMissing(err))
	}
	words, closed := split(text, optionsFileSyntax)
	if !closed {
		return nil, refuse("Unmatched quote in %s", description)
	}
	return words, nil
}
