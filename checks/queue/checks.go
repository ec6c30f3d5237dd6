// Package queue checks tables that are used as work queues.
package queue

import "replcheck/checks"

// Checks lists the family.
var Checks = []checks.Check{claimRace, missingReadpast, indexMissing, indexUnfiltered, indexParameterized}
