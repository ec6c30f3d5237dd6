// Package subscriber checks for objects at a subscriber that get in its agent's way.
package subscriber

import "replcheck/checks"

// Checks lists the family.
var Checks = []checks.Check{triggerNotNFR, constraintNotNFR, identityNotNFR}
