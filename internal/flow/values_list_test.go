package flow_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"replcheck/internal/flow"
	"replcheck/internal/repo"
)

func TestLongValuesListKeepsWhatMatters(t *testing.T) {
	var rows strings.Builder
	for i := range 200 {
		fmt.Fprintf(&rows, "(%d, 'new', %d), ", i, i/150)
	}
	script := "CREATE PROC p AS INSERT t (a, b, c) VALUES " + rows.String() + "(@@DBTS, 'new', 1)"
	sets := flow.Analyze(repo.FromString("p.sql", script).Schemas[0]).Traces[0].Steps[0].Writes[0].Sets
	if !slices.ContainsFunc(sets[0].Value.Terms(), func(term flow.Term) bool { return term.Kind == flow.DBTS }) {
		t.Error("@@DBTS in the last row was lost")
	}
	if got, _ := sets[1].Value.Constant(); got != "new" {
		t.Errorf("a column that is 'new' in every row is %q", got)
	}
	if got, known := sets[2].Value.Constant(); known {
		t.Errorf("a column that changes in a late row is taken for %s", got)
	}
}
