// Package catalog is the one list of check families.
package catalog

import (
	"slices"

	"replcheck/checks"
	"replcheck/checks/agent"
	"replcheck/checks/cleanup"
	"replcheck/checks/identity"
	"replcheck/checks/merge"
	"replcheck/checks/publisher"
	"replcheck/checks/queue"
	"replcheck/checks/rowversion"
	"replcheck/checks/subscriber"
	"replcheck/checks/subscription"
	"replcheck/checks/translog"
)

// Families is the catalog in the order in which it is shown.
var Families = []checks.Family{
	{Name: "Agents", Checks: agent.Checks},
	{Name: "Subscriptions", Checks: subscription.Checks},
	{Name: "Cleanup", Checks: cleanup.Checks},
	{Name: "Transaction log", Checks: translog.Checks},
	{Name: "Publishers", Checks: publisher.Checks},
	{Name: "Subscribers", Checks: subscriber.Checks},
	{Name: "Merge", Checks: merge.Checks},
	{Name: "Identity", Checks: identity.Checks},
	{Name: "Rowversion", Checks: rowversion.Checks},
	{Name: "Queues", Checks: queue.Checks},
}

// All lists every check.
func All() []checks.Check {
	var all []checks.Check
	for _, family := range Families {
		all = append(all, family.Checks...)
	}
	return all
}

// Find looks a check up by its id.
func Find(id string) (checks.Check, bool) {
	all := All()
	if i := slices.IndexFunc(all, func(check checks.Check) bool { return check.ID == id }); i >= 0 {
		return all[i], true
	}
	return checks.Check{}, false
}
