package flags

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tenure-gc/tenure/config"
)

func file(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "größe 堆.txt")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestPrecedence(t *testing.T) {
	variables := map[string]string{
		"JAVA_TOOL_OPTIONS": "-Xmx12m",
		"JDK_JAVA_OPTIONS":  `"@` + file(t, "-Xmx14m") + `"`,
		"_JAVA_OPTIONS":     "'-Xmx22m'",
	}
	r := runWith(variables, "-Xmx16m", "-XX:VMOptionsFile="+file(t, "-Xmx18m"), "@"+file(t, "-Xmx20m"),
		"-XX:Flags=overridden", "-XX:Flags="+file(t, "MaxHeapSize=10m")).must(t)
	equal(t, "order", strings.Join(r.Log.CommandLine, " "), "-XX:MaxHeapSize=10m -Xmx12m -Xmx14m -Xmx16m -Xmx18m -Xmx20m -Xmx22m")
	equal(t, "winner", r.Config.MaxHeap, 22*config.MB)
	equal(t, "notes", r.stderr, "NOTE: Picked up JDK_JAVA_OPTIONS: "+variables["JDK_JAVA_OPTIONS"]+
		"\nPicked up JAVA_TOOL_OPTIONS: -Xmx12m\nPicked up _JAVA_OPTIONS: '-Xmx22m'\n")
}

func TestFilesReadAlikeInEveryEncoding(t *testing.T) {
	for prefix, text := range map[string]string{
		"@":                "-XX:NewRatio=3 # it's a comment\n\n\"-XX:+ZeroTLAB\"\n",
		optionsFilePrefix:  "-XX:NewRatio=3 # it's a comment\n\n\"-XX:+ZeroTLAB\"\n",
		settingsFilePrefix: "NewRatio=3 # it's a comment\n\n\"+ZeroTLAB\"\n",
	} {
		crlf := strings.ReplaceAll(text, "\n", "\r\n")
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		if err != nil {
			t.Fatal(err)
		}
		for _, form := range []string{text, crlf, "\ufeff" + crlf, utf16} {
			equal(t, form, runWith(nil, prefix+file(t, form)).must(t).Log.CommandLine, []string{"-XX:NewRatio=3", "-XX:+ZeroTLAB"})
		}
		equal(t, "an empty file", runWith(nil, prefix+file(t, "")).must(t).Log.CommandLine, nil)
	}
}

func TestArgumentFileSyntax(t *testing.T) {
	for text, want := range map[string][]string{
		`a"b c"d 'e "f"' ""`:        {"ab cd", `e "f"`, ""},
		`C:\new "C:\\new" "\t\q\""`: {`C:\new`, `C:\new`, "\tq\""},
		"\"one \\\r\n    line\" b":  {"one line", "b"},
		"\"open\r\nb":               {"open", "b"},
		"a#b \"#c\" #d\re":          {"a#b", "#c", "e"},
		"à\u00a0… @nested":          {"à\u00a0…", "@nested"},
	} {
		r := runWith(nil, "@"+file(t, "-Xmx8m main "+text), "@last").must(t)
		equal(t, text, r.Args, slices.Concat([]string{"main"}, want, []string{"@last"}))
	}
	equal(t, "@@", runLine("@@main").must(t).Args, []string{"@main"})
}

func TestBadSources(t *testing.T) {
	empty := optionsFilePrefix + file(t, "")
	for _, test := range []struct {
		variable, text string
		args           []string
		launcher       bool
		want           string
	}{
		{args: []string{"@" + t.TempDir()}, launcher: true, want: "': read "},
		{args: []string{"@" + file(t, strings.Repeat(" ", largestFile+1))}, launcher: true, want: "larger than 16 MB"},
		{args: []string{optionsFilePrefix + file(t, empty[:len(optionsFilePrefix)]+"f")}, want: "may not refer to a VM options file"},
		{args: []string{optionsFilePrefix + file(t, "'-Xmx8m")}, want: "Unmatched quote in options file"},
		{args: []string{empty, empty}, want: "is already specified"},
		{variable: "JAVA_TOOL_OPTIONS", text: "main", want: "Unrecognized option: main"},
		{variable: "_JAVA_OPTIONS", text: `"`, want: "Unmatched quote in _JAVA_OPTIONS"},
		{variable: "JDK_JAVA_OPTIONS", text: `"`, launcher: true, want: "Unmatched quote in environment variable"},
		{variable: "JDK_JAVA_OPTIONS", text: "main", launcher: true, want: "Cannot specify main class"},
	} {
		err := runWith(map[string]string{test.variable: test.text}, test.args...).err
		if err == nil || !strings.Contains(err.Error(), test.want) || errors.As(err, new(*LauncherError)) != test.launcher {
			t.Errorf("%+v: got %#v", test, err)
		}
	}
}
