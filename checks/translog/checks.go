// Package translog checks what holds a database's transaction log.
package translog

import "replcheck/checks"

// Checks lists the family.
var Checks = []checks.Check{logHeld, captureStalled, replicaHoldsReader, longTransaction}
