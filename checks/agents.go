package checks

import (
	"strings"

	"replcheck/internal/facts"
	"replcheck/internal/replication"
	"replcheck/internal/tsql"
)

// Topology is the estate's distributors and agents, derived once in a run.
func Topology(p *Pass) *replication.Topology { return Derive(p, replication.Survey, p.Estate) }

// Distributor is the distribution database of an EachDistribution pass.
func Distributor(p *Pass) *replication.Distributor { return Topology(p).Distributor(p.Database) }

// OfAgent is the object of a finding on an agent. Its kind is log-reader-agent, distribution-agent and so on.
func OfAgent(a *replication.Agent) Object {
	return Object{Server: a.Distributor.Name.Server, Database: a.Distributor.Name.Database, Kind: string(a.Kind) + "-agent", Name: a.Path()}
}

// AboutItself is the subject of SameAgent links for an agent.
func AboutItself(a *replication.Agent) Subject {
	return AboutAgent(a.Distributor.Name, string(a.Kind), a.ID)
}

// AboutWork is an agent, the SQL Server Agent that runs it, and the log that it reads or the snapshot that it makes.
func AboutWork(a *replication.Agent) []Subject {
	about := []Subject{AboutItself(a), AboutJobHost(a.RunsOn())}
	switch a.Kind {
	case facts.LogReaderAgent:
		about = append(about, AboutLog(a.Publisher))
		for _, replica := range a.Distributor.Copies(a.Publisher) {
			about = append(about, AboutLog(replica.Name()))
		}
	case facts.SnapshotAgent:
		about = append(about, AboutSnapshot(a.Publisher, a.Publication))
	}
	return about
}

// Comment is one line of remark in a fix's SQL. No name in it can start another line.
func Comment(text string) string { return "-- " + strings.Join(strings.Fields(text), " ") }

// On says where to run the lines of a fix's SQL.
func On(server string, lines ...string) string {
	return Comment("On "+server) + "\n" + strings.Join(lines, "\n")
}

// StartJob is the statement that starts a job.
func StartJob(name string) string {
	return "EXEC msdb.dbo.sp_start_job @job_name = " + tsql.QuoteString(name) + ";"
}

// EnableJob is the statement that enables a job.
func EnableJob(name string) string {
	return "EXEC msdb.dbo.sp_update_job @job_name = " + tsql.QuoteString(name) + ", @enabled = 1;"
}

// StartAgent is the script that starts an agent where it runs. It is empty if the agent's job is not known.
func StartAgent(a *replication.Agent) string {
	if a.JobName() == "" {
		return ""
	}
	return On(a.RunsOn(), StartJob(a.JobName()))
}
