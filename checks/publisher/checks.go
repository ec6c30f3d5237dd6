// Package publisher checks published databases and their publications.
package publisher

import "replcheck/checks"

// Checks lists the family.
var Checks = []checks.Check{}
