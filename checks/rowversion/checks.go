// Package rowversion checks code that pulls changes by rowversion.
package rowversion

import "replcheck/checks"

// Checks lists the family.
var Checks = []checks.Check{dbtsWatermark, bounds, unboundedPull, unindexed}
