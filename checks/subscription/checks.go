// Package subscription checks delivery to each subscription.
package subscription

import "replcheck/checks"

// Checks lists the family.
var Checks = []checks.Check{}
