// Package agent checks the replication agents and their jobs.
package agent

import "replcheck/checks"

// Checks lists the family.
var Checks = []checks.Check{
	serviceStopped, failed, retrying, notRunning, stale, jobMissing, pullJobDown, blocked,
	deliveryBacklog, logReaderLatency, largeTransaction, tracerTokenStuck, skipErrors, recentErrors,
}
