// Package rowversion checks code that pulls changes by rowversion, and what stalls it.
package rowversion

import "replcheck/checks"

// Checks lists the family.
var Checks = []checks.Check{dbtsWatermark, bounds, unboundedPull, unindexed, pullStalled, pullOnSecondary}
