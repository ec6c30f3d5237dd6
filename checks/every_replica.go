package checks

import (
	"regexp"
	"slices"

	"replcheck/internal/facts"
)

// replicaSetting finds the statements that change what a distributor keeps in msdb, which no availability group copies.
var replicaSetting = regexp.MustCompile(`(?m)^EXEC (sys\.sp_changedist|msdb\.dbo\.sp_add_job)`)

const everyReplica = "The distribution database is in an availability group: change its settings, jobs and schedules on every replica, or a failover undoes that."

// distributesInGroup reports whether the pass looks at a distribution database that can fail over, or at a server that has one.
func (p *Pass) distributesInGroup() bool {
	return p.Server != nil && p.Server.Platform != facts.ManagedInstance && slices.ContainsFunc(p.Server.Databases, func(db *facts.Database) bool {
		return db.IsDistributor && db.GroupDatabaseID != "" && (p.Database == nil || p.Database == db)
	})
}
