// Package merge checks merge publications, at their publisher.
package merge

import "replcheck/checks"

// Checks lists the family.
var Checks = []checks.Check{subscriptionExpiring, retentionInfinite, conflicts}
