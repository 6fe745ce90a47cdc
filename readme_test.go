package tenure_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
)

func TestReadmeExampleRunsAsItSays(t *testing.T) {
	readme := strings.ReplaceAll(string(Must(os.ReadFile("README.md"))), "\r\n", "\n")
	_, rest, _ := strings.Cut(readme, "## A first heap\n\n```go\n")
	program, rest, _ := strings.Cut(rest, "```")
	_, rest, _ = strings.Cut(rest, "It prints `")
	promised, _, _ := strings.Cut(rest, "`")

	file := filepath.Join(t.TempDir(), "main.go")
	WantError(t, os.WriteFile(file, []byte(program), 0o600), nil)
	printed, err := exec.CommandContext(t.Context(), "go", "run", file).CombinedOutput()
	WantError(t, err, nil)
	Equal(t, "the output", string(printed), promised+"\n")
}

func TestTuningNamesRealSettings(t *testing.T) {
	flags := string(Must(os.ReadFile("docs/flags.md"))) // generated from the table of flags
	_, table, _ := strings.Cut(string(Must(os.ReadFile("docs/tuning.md"))), "| Symptom |")
	rows := regexp.MustCompile(`(?m)^\| .*\|(.*)\|(.*)\|`).FindAllStringSubmatch(table, -1)
	if len(rows) == 0 {
		t.Fatal("there are no symptoms")
	}
	name := regexp.MustCompile("`([-A-Z][\\w.]+)")
	for _, row := range rows {
		for _, flag := range name.FindAllStringSubmatch(row[1], -1) {
			if !strings.Contains(flags, "| `"+flag[1]+"`") && !strings.Contains(flags, "| `"+flag[1]+"<size>`") {
				t.Errorf("there is no flag %s", flag[1])
			}
		}
		for _, field := range name.FindAllStringSubmatch(row[2], -1) {
			holder := reflect.TypeFor[tenure.Config]()
			for part := range strings.SplitSeq(field[1], ".") {
				found, ok := holder.FieldByName(part)
				if !ok {
					t.Fatalf("there is no Config.%s", field[1])
				}
				holder = found.Type
			}
		}
	}
}
