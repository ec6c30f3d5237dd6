package translog

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"replcheck/checks"
	"replcheck/internal/facts"
	"replcheck/internal/tsql"
	"replcheck/internal/words"
)

var (
	replicaWarning  = checks.Threshold{Name: "warning", Unit: checks.Minutes, Default: 5, Meaning: "how far a replica is behind"}
	replicaCritical = checks.Threshold{Name: "critical", Unit: checks.Minutes, Default: 30, Meaning: "how far a replica is behind"}
)

var replicaHoldsReader = checks.Check{
	ID:       "ag-holds-logreader",
	Title:    "An availability replica holds up the Log Reader",
	Severity: checks.Warning,
	Help: checks.Help{
		Why: "In an availability group, the Log Reader and change data capture do not pass a change until every replica has " +
			"hardened it, so that no subscriber gets ahead of a failover target. One replica that is offline, suspended or slow " +
			"stops replication while every agent looks healthy. A suspended replica is reported at once, any other once it is far enough behind.",
		Quiet: "Asynchronous replicas while trace flag 1448 is on; a replica that has received the log and is only slow to redo it; " +
			"databases with only snapshot or merge publications. A secondary cannot see the other replicas, so scan the primary.",
		Confirm: "On the primary:\n" +
			"\tSELECT r.replica_server_name, d.synchronization_state_desc, d.is_suspended, d.last_hardened_time, d.log_send_queue_size\n" +
			"\tFROM sys.dm_hadr_database_replica_states AS d\n" +
			"\tJOIN sys.availability_replicas AS r ON r.replica_id = d.replica_id\n" +
			"\tWHERE d.database_id = DB_ID();",
		Fix: "Bring the replica back, resume it, or remove it from the group. Restarting the Log Reader does nothing. For an " +
			"asynchronous replica, trace flag 1448 on every possible primary lets the reader go on, but subscribers can then get " +
			"ahead of that replica, and the log is still kept for it.",
	},
	Scope:      checks.EachLog,
	Thresholds: []checks.Threshold{replicaWarning, replicaCritical},
	Run: func(p *checks.Pass) {
		db := p.Database
		if !db.LogIsRead() {
			p.NotApplicable("nothing reads its log")
			return
		}
		if !p.Require(facts.AvailabilityReplicas) {
			return
		}
		switch {
		case db.OnSecondary():
			p.Partial("replicas", "only the primary replica sees how far the others are")
			return
		case db.Availability == nil:
			p.NotApplicable("it is in no availability group")
			return
		case !p.Require(facts.Publications, facts.CaptureProgress) || !hasLogReader(db) && !usesCapture(db):
			return
		}
		for _, behind := range replicasBehind(p.Server.Now, db.Availability) {
			severity, late := behind.grade(p.Duration(replicaWarning), p.Duration(replicaCritical))
			if late && (behind.Synchronous || p.Require(facts.TraceFlags) && !p.Server.TraceFlag1448) {
				p.Report(replicaFinding(p, behind, severity))
			}
		}
	},
}

// lateReplica is a replica that has not hardened all of the log.
type lateReplica struct {
	facts.Replica
	// lag is 0 for a replica that has stopped if the primary no longer knows when.
	lag time.Duration
}

func (r lateReplica) stopped() bool {
	return r.Disconnected || r.Suspended || r.State == "NOT SYNCHRONIZING"
}

func (r lateReplica) grade(warning, critical time.Duration) (checks.Severity, bool) {
	if severity, late := checks.Grade(r.lag, warning, critical); late {
		return severity, true
	}
	// A replica that is restarting comes back by itself. A suspended one never does.
	return checks.Warning, r.Suspended || r.stopped() && r.lag == 0
}

func (r lateReplica) condition() string {
	switch {
	case r.Suspended:
		return "suspended"
	case r.Disconnected:
		return "disconnected"
	case r.stopped():
		return "not synchronizing"
	}
	return "behind"
}

func replicasBehind(now time.Time, group *facts.Availability) []lateReplica {
	// The first commit after a quiet hour puts a replica an hour behind for an instant, with next to nothing queued.
	const smallQueue = 1 << 20
	var behind []lateReplica
	for _, replica := range group.Replicas {
		late := lateReplica{Replica: replica}
		switch {
		case late.stopped():
			if since := cmp.Or(replica.LastHardened, replica.LastCommit); !since.IsZero() {
				late.lag = max(now.Sub(since), time.Second)
			}
		case replica.SendQueueBytes != nil && *replica.SendQueueBytes < smallQueue:
			continue
		default:
			for _, reached := range []time.Time{replica.LastHardened, replica.LastCommit} {
				if !reached.IsZero() {
					late.lag = max(late.lag, cmp.Or(group.LastCommit, now).Sub(reached))
				}
			}
		}
		behind = append(behind, late)
	}
	return behind
}

func replicaFinding(p *checks.Pass, r lateReplica, severity checks.Severity) checks.Finding {
	db := p.Database
	work, reader, consumers := "Replication", "The Log Reader", "Subscribers"
	if !hasLogReader(db) {
		work, reader, consumers = "Change data capture", "The capture job", "Consumers"
	}
	state := "which is " + r.condition()
	mode := "asynchronous"
	if r.Synchronous {
		mode = "synchronous"
	}
	evidence := checks.Evidence{
		checks.Text("replica", r.Server), checks.Text("availability_group", db.Availability.Group),
		checks.Text("commit_mode", mode), checks.Text("state", r.condition()),
	}
	if r.Suspended && r.SuspendReason != "" {
		evidence = append(evidence, checks.Text("suspend_reason", r.SuspendReason))
	}
	if r.lag > 0 {
		evidence = append(evidence, checks.Seconds("behind_seconds", r.lag))
		if state += " and " + words.Duration(r.lag) + " behind"; !r.stopped() {
			state = "which is " + words.Duration(r.lag) + " behind"
		}
	}
	if r.SendQueueBytes != nil && *r.SendQueueBytes > 0 {
		evidence = append(evidence, checks.Count("send_queue_bytes", *r.SendQueueBytes).Saying(words.Bytes(*r.SendQueueBytes)))
	}
	return checks.Finding{
		Severity: severity,
		Title:    fmt.Sprintf("%s of %s is waiting for the replica %s, %s", work, db.Name, r.Server, state),
		Detail: fmt.Sprintf("%s does not pass a change until every replica has hardened it. %s get nothing new "+
			"although no job fails, and the log cannot be truncated.", reader, consumers),
		Object: databaseObject(db), Key: []string{r.Server},
		Evidence: evidence, Fix: replicaFix(p, r), About: aboutLog(p),
		TimeLeft: new(time.Duration(0)), Size: r.lag.Seconds(),
	}
}

func replicaFix(p *checks.Pass, r lateReplica) checks.Fix {
	var fix checks.Fix
	var cautions []string
	switch {
	case r.Suspended:
		fix.Summary = fmt.Sprintf("Read in the error log of %s why data movement was suspended, mend that, and resume it there.", r.Server)
		fix.SQL = checks.Script("master", "ALTER DATABASE "+tsql.QuoteName(p.Database.Name)+" SET HADR RESUME;")
	case r.stopped():
		fix.Summary = fmt.Sprintf("Bring %s back. If it will stay down, remove it from the availability group %s.", r.Server, p.Database.Availability.Group)
		cautions = append(cautions, "A replica that is removed protects nothing until it has been added and seeded again.")
	default:
		fix.Summary = fmt.Sprintf("Find why %s receives the log slowly: its network link, its log disk, or a large load or index rebuild on %s.", r.Server, p.Server.Name)
	}
	if !r.Synchronous && !r.Suspended {
		fix.Summary += fmt.Sprintf(" To replicate meanwhile, set trace flag 1448 on %s and every other possible primary.", p.Server.Name)
		fix.SQL = "-- This lasts until a restart. To keep it, add -T1448 to the startup parameters.\nDBCC TRACEON (1448, -1);"
		cautions = append(cautions, fmt.Sprintf("With the flag, subscribers can get ahead of %s, and would hold changes "+
			"that a failover to it loses. The flag does not free the log.", r.Server))
	}
	fix.Caution = strings.Join(cautions, " ")
	return fix
}
