package translog

import (
	"slices"

	"replcheck/checks"
	"replcheck/internal/facts"
)

// hasLogReader reports whether a publication needs a Log Reader. That agent then
// also does the work of change data capture, and there is no capture job.
func hasLogReader(db *facts.Database) bool {
	return slices.ContainsFunc(db.Publications, func(p *facts.Publication) bool { return !p.SnapshotOnly })
}

// usesCapture reports whether change data capture has work to do, as opposed to being only switched on.
func usesCapture(db *facts.Database) bool {
	return db.Capture != nil && (db.Capture.Tables > 0 || db.Capture.Job != nil)
}

// aboutLog names the log as this server does and as its distributor does.
func aboutLog(p *checks.Pass) []checks.Subject {
	_, known := checks.ServedBy(p)
	return slices.Compact([]checks.Subject{checks.AboutLog(p.Server.NameOf(p.Database)), checks.AboutLog(known)})
}
