// Package suppression describes the notes about suppressions themselves. They
// depend on what the other checks found, so the policy reports them.
package suppression

import "replcheck/checks"

// Checks lists the family.
var Checks = []checks.Check{Unused, Malformed, Expired}

// Unused is a suppression that matched nothing.
var Unused = checks.Check{
	ID: "suppression-unused", Title: "A suppression matches no finding", Severity: checks.Note, Scope: checks.Suppressions,
	Help: checks.Help{
		Why:     `The fault that it accepted is gone, or it is in the wrong place. Left there, it will hide the next real fault.`,
		Quiet:   `A suppression whose check did not run, or could not read everything.`,
		Confirm: `Remove it and run again: no finding appears.`,
		Fix:     `Remove it, or move the comment to the statement that the finding points at.`,
	},
}

// Malformed is a suppression that is not obeyed.
var Malformed = checks.Check{
	ID: "suppression-malformed", Title: "A suppression lacks a known check id or a reason", Severity: checks.Note, Scope: checks.Suppressions,
	Help: checks.Help{
		Why:     `It suppresses nothing. A reason is required so that the next reader can tell whether it still holds.`,
		Quiet:   `Comments that mention replcheck:ignore anywhere but at their start.`,
		Confirm: `The finding that it was meant for is still reported.`,
		Fix: `Give the check id and then the reason:
	-- replcheck:ignore queue-missing-readpast strict order is intended`,
	},
}

// Expired is a configuration entry past its date.
var Expired = checks.Check{
	ID: "suppression-expired", Title: "A suppression has passed its expiry date", Severity: checks.Note, Scope: checks.Suppressions,
	Help: checks.Help{
		Why:     `It no longer applies, so what it accepted is reported again.`,
		Quiet:   `An entry on its last day, or with no date.`,
		Confirm: `Look at the entry's expires key in the configuration.`,
		Fix:     `Fix the fault and remove the entry, or give it a later date.`,
	},
}
