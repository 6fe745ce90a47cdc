// Package dcmd reads and explains diagnostic commands, in jcmd's syntax.
package dcmd

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
)

// A Command is one thing that jcmd can ask for.
type Command struct {
	Name, About, Impact string
	Params              []Param
	Run                 func(Args) error
}

// A Param is an option, which is given by name, or an argument, which is given by place.
type Param struct {
	name, about        string
	isSwitch, required bool
}

// Switch returns a boolean option. Its name starts with a dash.
func Switch(name, about string) Param { return Param{name: name, about: about, isSwitch: true} }

// Option returns one with a value. Its name starts with a dash.
func Option(name, about string) Param { return Param{name: name, about: about} }

// Argument returns one that must be given.
func Argument(name, about string) Param { return Param{name: name, about: about, required: true} }

// Optional returns an argument that may be left out.
func (p Param) Optional() Param { p.required = false; return p }

// Describe returns what p was made from.
func (p Param) Describe() (name, about string, isSwitch, required bool) {
	return p.name, p.about, p.isSwitch, p.required
}

func (p Param) isOption() bool { return strings.HasPrefix(p.name, "-") }

// Args holds the parameters that were given, by name.
type Args map[string]string

// Is reports whether a switch is on.
func (a Args) Is(name string) bool { return a[name] == "true" }

func illegal(format string, args ...any) error {
	return fmt.Errorf("java.lang.IllegalArgumentException: "+format, args...)
}

// WithHelp returns the commands in order, with one more, "help", which writes to out.
func WithHelp(out io.Writer, commands []Command) []Command {
	commands = append(slices.Clone(commands), Command{
		Name: "help", About: "Lists the commands, or explains one.", Impact: "Low",
		Params: []Param{Argument("command name", "The command").Optional(), Switch("-all", "Lists each with its purpose")},
		Run:    func(a Args) error { help(out, commands, a); return nil },
	})
	slices.SortFunc(commands, func(a, b Command) int { return strings.Compare(a.Name, b.Name) })
	return commands
}

// Run runs the command on each line of text, until one fails. It may be "help".
func Run(out io.Writer, commands []Command, text string) error {
	commands = WithHelp(out, commands)
	for line := range strings.Lines(text) {
		words, err := split(line)
		if err != nil {
			return err
		}
		if len(words) == 0 || strings.HasPrefix(words[0], "#") {
			continue
		}
		c := find(commands, words[0])
		if c == nil {
			return illegal("Unknown diagnostic command")
		}
		args, err := c.parse(words[1:])
		if err == nil {
			err = c.Run(args)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func find(commands []Command, name string) *Command {
	if i := slices.IndexFunc(commands, func(c Command) bool { return c.Name == name }); i >= 0 {
		return &commands[i]
	}
	return nil
}

// split cuts a line into words. Either kind of quote keeps spaces in one.
func split(line string) (words []string, err error) {
	var word []byte
	var quote byte
	for _, c := range []byte(line + " ") {
		switch {
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote, word = c, append([]byte{}, word...) // not nil, even if it stays empty
		case quote != 0 || !strings.ContainsRune(" \t\r\n", rune(c)):
			word = append(word, c)
		case word != nil:
			words, word = append(words, string(word)), nil
		}
	}
	if quote != 0 {
		return nil, illegal("Format error in diagnostic command arguments")
	}
	return words, nil
}

func (c *Command) parse(words []string) (Args, error) {
	if len(c.Params) == 0 && len(words) > 0 {
		return nil, illegal("The argument list of this diagnostic command should be empty.")
	}
	args, places := Args{}, slices.DeleteFunc(slices.Clone(c.Params), Param.isOption)
	for _, word := range words {
		name, value, hasValue := strings.Cut(word, "=")
		i := slices.IndexFunc(c.Params, func(p Param) bool { return p.name == name })
		switch {
		case i >= 0 && c.Params[i].isSwitch:
			if args[name] = cmp.Or(strings.ToLower(value), "true"); args[name] != "true" && args[name] != "false" {
				return nil, illegal("Boolean parsing error in command argument '%s'. Could not parse: %s.", name, value)
			}
		case i >= 0 && hasValue && value != "":
			args[name], places = value, slices.DeleteFunc(places, func(p Param) bool { return p.name == name })
		case i >= 0 && c.Params[i].isOption():
			return nil, illegal("The option '%s' needs a value.", name)
		case len(places) == 0, looksLikeOption(word): // or a mistyped option would name a dump's file
			return nil, illegal("Unknown argument '%s' in diagnostic command.", name)
		default:
			args[places[0].name], places = word, places[1:]
		}
	}
	if len(places) > 0 && places[0].required {
		return nil, illegal("The argument '%s' is mandatory.", places[0].name)
	}
	return args, nil
}

func looksLikeOption(word string) bool {
	return len(word) > 1 && word[0] == '-' && unicode.IsLetter(rune(word[1]))
}

func help(out io.Writer, commands []Command, a Args) {
	name, given := a["command name"]
	switch c := find(commands, name); {
	case c != nil:
		c.explain(out)
	case given:
		fmt.Fprintf(out, "Help unavailable : '%s' : No such command\n", name)
	default:
		fmt.Fprintln(out, "The following commands are available:")
		for _, c := range commands {
			if fmt.Fprintln(out, c.Name); a.Is("-all") {
				fmt.Fprintf(out, "\t%s\n\n", c.About)
			}
		}
		fmt.Fprintln(out, "\nFor more information about a specific command use 'help <command>'.")
	}
}

func (c *Command) explain(out io.Writer) {
	var syntax, details string
	for _, p := range c.Params {
		form := "<" + p.name + ">"
		if p.isSwitch {
			form = p.name
		} else if p.isOption() {
			form = p.name + "=<value>"
		}
		if !p.required {
			form = "[" + form + "]"
		}
		syntax, details = syntax+" "+form, details+"\t"+p.name+" : "+p.about+"\n"
	}
	fmt.Fprintf(out, "%s\n%s\n\nImpact: %s\n\nSyntax : %[1]s%[4]s\n%s", c.Name, c.About, c.Impact, syntax, details)
}
