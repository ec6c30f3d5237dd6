// Package subscriber checks the tables that agents write at a subscriber.
package subscriber

import "replcheck/checks"

// Checks lists the family.
var Checks = []checks.Check{}
