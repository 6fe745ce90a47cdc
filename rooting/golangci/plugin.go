// Package golangci registers tenurevet as a module plugin of golangci-lint. It is
// imported only by the binary that "golangci-lint custom" builds.
package golangci

import (
	"fmt"

	"github.com/golangci/plugin-module-register/register"
	"golang.org/x/tools/go/analysis"

	"github.com/tenure-gc/tenure/rooting"
)

func init() { register.Plugin(rooting.Analyzer.Name, newPlugin) }

type plugin struct{}

func newPlugin(settings any) (register.LinterPlugin, error) {
	if _, err := register.DecodeSettings[struct{}](settings); err != nil {
		return nil, fmt.Errorf("%s has no settings: %w", rooting.Analyzer.Name, err)
	}
	return plugin{}, nil
}

func (plugin) BuildAnalyzers() ([]*analysis.Analyzer, error) {
	return []*analysis.Analyzer{rooting.Analyzer}, nil
}

func (plugin) GetLoadMode() string { return register.LoadModeTypesInfo }
