package dcmd

import (
	"fmt"
	"strings"
	"testing"
)

func run(text string) string {
	var out strings.Builder
	show := func(a Args) error { fmt.Fprintf(&out, "%q", a); return nil }
	err := Run(&out, []Command{
		{Name: "dump", About: "Dumps.", Impact: "High", Run: show, Params: []Param{Argument("file", "F"), Switch("-all", "A"), Option("-gz", "G")}},
		{Name: "bare", Run: show},
	}, text)
	if err != nil {
		out.WriteString(strings.Replace(err.Error(), "java.lang.IllegalArgumentException:", "!", 1))
	}
	return out.String()
}

func TestRun(t *testing.T) {
	for text, want := range map[string]string{
		`dump -all  'a "b' -gz=3`:      `map["-all":"true" "-gz":"3" "file":"a \"b"]`,
		`dump file="a b" -all=FALSE`:   `map["-all":"false" "file":"a b"]`,
		`dump a=b`:                     `map["file":"a=b"]`,
		`dump -1`:                      `map["file":"-1"]`,
		`dump ""`:                      `map["file":""]`,
		"bare\r\n\n# a comment\nbare ": `map[]map[]`,
		"nope\nbare":                   "! Unknown diagnostic command",
		`dump`:                         "! The argument 'file' is mandatory.",
		`dump a b`:                     "! Unknown argument 'b' in diagnostic command.",
		`dump -al`:                     "! Unknown argument '-al' in diagnostic command.",
		`dump a -gz`:                   "! The option '-gz' needs a value.",
		`dump a -all=x`:                "! Boolean parsing error in command argument '-all'. Could not parse: x.",
		`dump "a`:                      "! Format error in diagnostic command arguments",
		`bare a`:                       "! The argument list of this diagnostic command should be empty.",
		`help nope`:                    "Help unavailable : 'nope' : No such command\n",
		`help dump`:                    "dump\nDumps.\n\nImpact: High\n\nSyntax : dump <file> [-all] [-gz=<value>]\n\tfile : F\n\t-all : A\n\t-gz : G\n",
		`help`:                         "The following commands are available:\nbare\ndump\nhelp\n\nFor more information about a specific command use 'help <command>'.\n",
	} {
		if got := run(text); got != want {
			t.Errorf("%q:\n got %q\nwant %q", text, got, want)
		}
	}
}

// Any text is either run or refused, and in quotes it is one argument.
func FuzzRun(f *testing.F) {
	for _, seed := range []string{`dump -all 'a b' -gz=1`, "help -all\nbare", `dump file= "`, "=", "a\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		run(text)
		if text == "" || strings.ContainsAny(text, "'\n") {
			return
		}
		if got, want := run("dump file='"+text+"'"), fmt.Sprintf("%q", Args{"file": text}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}
