package translog

import (
	"slices"

	"replcheck/checks"
	"replcheck/internal/facts"
	"replcheck/internal/replication"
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

// distributorOf finds the database's distributor if it was scanned, and the name that it knows the database by.
func distributorOf(p *checks.Pass) (*replication.Distributor, facts.DatabaseName) {
	return checks.Topology(p).Serving(p.Server.NameOf(p.Database))
}

// aboutLog names the log as this server does and as its distributor does.
func aboutLog(p *checks.Pass) []checks.Subject {
	_, known := distributorOf(p)
	return slices.Compact([]checks.Subject{checks.AboutLog(p.Server.NameOf(p.Database)), checks.AboutLog(known)})
}

func databaseObject(db *facts.Database) checks.Object {
	return checks.Object{Kind: "database", Name: db.Name}
}
