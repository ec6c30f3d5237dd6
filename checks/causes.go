package checks

// Link declares that a finding of any of Causes explains a finding of any of
// Consequences when both are about the same subject.
type Link struct {
	Causes       []string
	Through      SubjectKind
	Consequences []string
}

// Links is every way in which one fault leads to another. It has no cycles. A
// consequence with several causes stands under the one whose link comes first.
var Links = []Link{
	{[]string{"nfr-identity-trigger", "identity-range-low", "subscriber-identity-not-nfr", "subscriber-constraint-not-nfr"},
		SameError, []string{"agent-failed", "agent-retrying", "recent-agent-errors"}},
	{[]string{"agent-failed", "agent-retrying", "agent-not-running", "agent-stale"},
		SameAgent, []string{"delivery-backlog", "subscription-near-deactivation", "cleanup-watermark-held"}},
	{[]string{"agent-failed", "agent-retrying", "agent-not-running", "agent-stale", "cdc-capture-stalled", "ag-holds-logreader"},
		SameLog, []string{"log-held-by-replication"}},
	{[]string{"cleanup-watermark-held", "cleanup-job-unhealthy", "cleanup-falling-behind", "immediate-sync-retention"},
		SameDistribution, []string{"distribution-db-space"}},
}
