// Package agent checks the replication agents and their jobs.
package agent

import "replcheck/checks"

// Checks lists the family.
var Checks = []checks.Check{}
