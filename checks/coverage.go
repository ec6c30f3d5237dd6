package checks

// Status says how far a check got.
type Status string

// The statuses. Only NotChecked makes a run incomplete.
const (
	Checked       Status = "checked"
	NotApplicable Status = "not_applicable" // proven not to apply
	Partial       Status = "partial"        // a deliberate limit: a cap, a server that was not named
	NotChecked    Status = "not_checked"    // a failure: unreachable, denied, hidden, timed out, unparsed
)

// Coverage says how far one check got in one scope. An entry that names an Object is
// an exception to the entry for its scope, which does not.
type Coverage struct {
	Check    string `json:"check"`
	Scope    string `json:"scope"`
	Server   string `json:"server,omitempty"`
	Database string `json:"database,omitempty"`
	Object   string `json:"object,omitempty"`
	Status   Status `json:"status"`
	Reason   string `json:"reason,omitempty"`
}

// Gap reports whether something was left out.
func (c Coverage) Gap() bool { return c.Status == Partial || c.Status == NotChecked }
