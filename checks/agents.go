package checks

import (
	"replcheck/internal/facts"
	"replcheck/internal/replication"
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
