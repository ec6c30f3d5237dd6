// Package identity checks identity columns under replication.
package identity

import "replcheck/checks"

// Checks lists the family.
var Checks = []checks.Check{nfrTrigger, nfrWorkaround, rangeLow, typeExhaustion}
