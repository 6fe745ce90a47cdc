package golangci

import (
	"strings"
	"testing"

	"github.com/golangci/plugin-module-register/register"

	"github.com/tenure-gc/tenure/rooting"
)

func TestPluginIsRegistered(t *testing.T) {
	build, err := register.GetPlugin("tenurevet")
	if err != nil {
		t.Fatal(err)
	}
	plugin, err := build(nil)
	if err != nil {
		t.Fatal(err)
	}
	if analyzers, err := plugin.BuildAnalyzers(); err != nil || len(analyzers) != 1 || analyzers[0] != rooting.Analyzer {
		t.Errorf("the analyzers are %v, %v", analyzers, err)
	}
	if _, err := build(map[string]any{"strict": true}); err == nil || !strings.Contains(err.Error(), "strict") {
		t.Errorf("an unknown setting gives %v", err)
	}
}
