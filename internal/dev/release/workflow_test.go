//go:build unix && integration

package release

import (
	"path/filepath"
	"testing"
)

// actionlint also reads action.yml, since a workflow uses it.
func TestWorkflowsPassActionlint(t *testing.T) {
	workflows, err := filepath.Glob(filepath.Join(repository(t), ".github/workflows/*.yml"))
	if err != nil || len(workflows) == 0 {
		t.Fatalf("no workflows: %v", err)
	}
	run(t, repository(t), nil, tool(t, "actionlint"), workflows...)
}
