// Package publisher checks how a published database is set up.
package publisher

import (
	"replcheck/checks"
	"replcheck/internal/facts"
)

// Checks lists the family.
var Checks = []checks.Check{notRedirected, conflictDetectionOff, ddlNotReplicated, orphaned}

// onPrimary keeps a publication from being reported once for each replica that holds a copy of it.
func onPrimary(p *checks.Pass, needs ...facts.Kind) bool {
	if p.Database.OnSecondary() {
		p.Partial("publications", "publications are judged on the primary replica")
		return false
	}
	return p.Require(needs...)
}
