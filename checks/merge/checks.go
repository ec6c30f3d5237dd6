// Package merge checks merge publications.
package merge

import "replcheck/checks"

// Checks lists the family.
var Checks = []checks.Check{}
