package flags

import (
	cmdline "flag"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
)

var update = cmdline.Bool("update", false, "rewrite the tables of docs/flags.md")

const (
	manualPath = "../../docs/flags.md"
	marker     = "<!-- The rest is generated: go test ./hotspot/flags -run Manual -update -->\n"
)

func TestManualIsCurrent(t *testing.T) {
	file, err := os.ReadFile(manualPath)
	if err != nil {
		t.Fatal(err)
	}
	got := strings.ReplaceAll(string(file), "\r\n", "\n")
	prose, _, _ := strings.Cut(got, marker)
	want := prose + marker + manualTables()
	if *update {
		if err := os.WriteFile(manualPath, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if got != want {
		t.Error("docs/flags.md is out of date; run this test with -update")
	}
}

func manualTables() string {
	var b strings.Builder
	for _, section := range defaults().table() {
		fmt.Fprintf(&b, "\n### %s\n\n| Flag | Values | Default | Meaning |\n|---|---|---|---|\n", section.title)
		for _, f := range section.flags {
			kind := ""
			if f.traits&(diagnostic|experimental|manageable) != 0 {
				kind = " (" + f.traits.kind() + ")"
			}
			fmt.Fprintf(&b, "| `%s`%s | %s | %s | %s |\n", f.name, kind, describeValues(f), describeDefault(f), f.doc)
		}
	}
	return b.String()
}

func describeValues(f flag) string {
	switch {
	case f.typ == boolType:
		return "±"
	case f.typ == textType, f.typ == linesType:
		return "text"
	case f.typ == sizeType, f.typ == "uint64_t":
		return "size"
	case f.high >= anyCount:
		return fmt.Sprintf("%d or more", f.low)
	default:
		return fmt.Sprintf("%d to %d", f.low, f.high)
	}
}

func describeDefault(f flag) string {
	text := f.get()
	switch {
	case f.traits&ergonomic != 0:
		return "chosen"
	case f.typ == boolType:
		return map[string]string{"true": "on", "false": "off"}[text]
	case text == "":
		return "none"
	case f.typ == doubleType:
		return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	n, _ := strconv.ParseInt(text, 10, 64)
	for i, unit := range []string{"g", "m", "k"} {
		if shift := 30 - 10*i; f.typ == sizeType && n > 0 && n%(1<<shift) == 0 {
			return fmt.Sprint(n>>shift, unit)
		}
	}
	return text
}
