package opentran

import (
	"strings"

	"replcheck/checks"
	"replcheck/internal/facts"
	"replcheck/internal/tsql"
)

// Pulls lists the code in the pass's database that is bounded by MIN_ACTIVE_ROWVERSION(),
// which any open transaction there can hold back.
func Pulls(p *checks.Pass) []string {
	if !p.Require(facts.Tables, facts.Columns, facts.Modules) {
		return nil
	}
	var names []string
	for _, module := range p.Schema.Modules {
		calls := false
		tsql.WalkList(module.Body(), func(n tsql.Node) bool {
			call, ok := n.(*tsql.Call)
			calls = calls || ok && strings.EqualFold(call.Name.Object, "MIN_ACTIVE_ROWVERSION")
			return !calls
		})
		if calls {
			names = append(names, checks.InModule(module).Name)
		}
	}
	return names
}
