package tenure_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestReadmeExampleRunsAsItSays(t *testing.T) {
	readme := strings.ReplaceAll(string(must(os.ReadFile("README.md"))), "\r\n", "\n")
	_, rest, _ := strings.Cut(readme, "```go\n")
	program, rest, _ := strings.Cut(rest, "```")
	_, rest, _ = strings.Cut(rest, "It prints `")
	promised, _, _ := strings.Cut(rest, "`")

	file := filepath.Join(t.TempDir(), "main.go")
	wantError(t, os.WriteFile(file, []byte(program), 0o600), nil)
	printed, err := exec.CommandContext(t.Context(), "go", "run", file).CombinedOutput()
	wantError(t, err, nil)
	equal(t, "the output", string(printed), promised+"\n")
}
