package checks

import (
	"fmt"
	"slices"
)

// Severity orders findings by urgency. The zero value means "not set".
type Severity int

// The severities, least urgent first.
const (
	Note     Severity = iota + 1
	Warning           // act this week
	Critical          // data is being lost, or an outage is here or near
)

var severityNames = []string{Note: "note", Warning: "warning", Critical: "critical"}

func (s Severity) String() string { return severityNames[s] }

// MarshalText writes the severity's name.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a severity's name.
func (s *Severity) UnmarshalText(name []byte) error {
	i := slices.Index(severityNames, string(name))
	if i < int(Note) {
		return fmt.Errorf("%q is not a severity: use critical, warning or note", name)
	}
	*s = Severity(i)
	return nil
}
