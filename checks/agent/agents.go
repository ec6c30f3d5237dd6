package agent

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"replcheck/checks"
	"replcheck/internal/facts"
	"replcheck/internal/replication"
	"replcheck/internal/words"
)

// stateFacts are the groups without which an agent's state would be a guess.
var stateFacts = []facts.Kind{facts.Agents, facts.DistributedPubs, facts.AgentSubscriptions, facts.AgentHistory, facts.AgentFailures}

func withState(more ...facts.Kind) []facts.Kind { return slices.Concat(stateFacts, more) }

// eachAgent runs a judgement on the agents of a distribution database.
func eachAgent(judge func(*checks.Pass, *replication.Agent)) func(*checks.Pass) {
	return func(p *checks.Pass) {
		for _, a := range checks.Distributor(p).Agents {
			judge(p, a)
		}
	}
}

// jobRead reports whether groups were read where an agent's job is, and records why not.
// The caller can still judge what the agent's history shows.
func jobRead(p *checks.Pass, a *replication.Agent, kinds ...facts.Kind) bool {
	host := p.Estate.Server(a.RunsOn())
	switch {
	case p.Database.IsSecondary:
		p.Partial("", "jobs are judged only on the primary replica, which was not scanned")
		return false
	case host == nil:
		p.Partial(a.Path(), fmt.Sprintf("the job of a pull agent is at its subscriber: add -S %s", a.RunsOn()))
		return false
	}
	for _, kind := range append(kinds, facts.Jobs) {
		if read := host.Outcome(nil, kind); !read.Usable() && host != p.Server {
			p.Unknown(a.Path(), fmt.Sprintf("its job is on %s: %s", host.Name, read.Reason))
			return false
		}
		if !p.RequireOf(host, nil, kind) {
			return false
		}
	}
	return a.JobHost != nil
}

// inUse leaves out the agents that have nothing to do, whatever their state: subscription-inactive
// speaks for a deactivated one, and orphaned-replication for a Log Reader with no publication.
func inUse(a *replication.Agent) bool {
	switch a.Kind {
	case facts.LogReaderAgent:
		return len(a.Publications) > 0
	case facts.SnapshotAgent:
		return snapshotAwaited(a) || a.OnlySnapshots()
	}
	return !a.Deactivated() && !leftOver(a)
}

// leftOver reports the row of a Distribution Agent whose subscription was dropped, and that nothing runs any more.
func leftOver(a *replication.Agent) bool {
	return a.Kind == facts.DistributionAgent && !a.Anonymous && len(a.Subscriptions) == 0 && a.Job == nil && a.Silence() > facts.ErrorWindow
}

// snapshotAwaited reports whether a subscription cannot start until a Snapshot Agent has run.
func snapshotAwaited(a *replication.Agent) bool {
	return slices.ContainsFunc(a.Distributor.AgentsOf(a.Publisher), func(other *replication.Agent) bool {
		if other.Kind == facts.MergeAgent {
			return other.Publication == a.Publication && other.Says(facts.WaitingForSnapshot)
		}
		return slices.ContainsFunc(other.Subscriptions, func(s facts.AgentSubscription) bool {
			waits := s.Status == facts.SubscriptionSubscribed || s.Status == facts.SubscriptionInitiated
			return waits && slices.Contains(a.Publications, a.Distributor.Publication(s.PublicationID))
		})
	})
}

// named begins a title: "The Log Reader for PUB1.Sales".
func named(a *replication.Agent) string { return "The " + a.KindName() + " for " + a.Label() }

// harm says what goes undone while an agent does not work.
func harm(a *replication.Agent) string {
	switch a.Kind {
	case facts.LogReaderAgent:
		return fmt.Sprintf("No change in %s reaches any subscriber, and its log cannot be truncated. Its Distribution Agents look idle and healthy.", a.Publisher)
	case facts.SnapshotAgent:
		return fmt.Sprintf("No subscriber gets a new snapshot of %s.", a.Publication)
	case facts.MergeAgent:
		return fmt.Sprintf("%s and %s are not exchanging changes, and the subscription expires if that outlasts the publication's retention.", a.Publisher, a.Subscriber)
	case facts.QueueReaderAgent:
		return "Changes queued at updatable subscribers do not reach their publishers."
	}
	return fmt.Sprintf("%s gets no changes. The subscription is deactivated once a change has waited %s.",
		a.Subscriber, words.Duration(a.Distributor.Retention.Deactivation))
}

// report completes a finding on an agent with its job and what is waiting for it.
func report(p *checks.Pass, a *replication.Agent, f checks.Finding) {
	f.Object = checks.OfAgent(a)
	if job := a.JobName(); job != "" {
		f.Evidence = append(f.Evidence,
			checks.Text("job", job).Saying(fmt.Sprintf("%s on %s, %s", job, a.RunsOn(), a.Cadence())),
			checks.Text("job_server", a.RunsOn()).DataOnly())
	}
	p.Report(f)
}

// reportDown is report for an agent that is not delivering, so that the clock of deactivation runs.
func reportDown(p *checks.Pass, a *replication.Agent, f checks.Finding) {
	if waiting, waits := a.Waiting(); waits {
		count := words.Plural(a.Backlog.Commands, "command")
		if a.Backlog.Capped {
			count = "at least " + count
		}
		f.TimeLeft, f.Size = a.UntilDeactivation(), float64(a.Backlog.Commands)
		f.Evidence = append(f.Evidence,
			checks.Count("waiting_commands", a.Backlog.Commands).DataOnly(),
			checks.Flag("count_capped", a.Backlog.Capped).DataOnly(),
			checks.Seconds("waiting_seconds", waiting).Saying(count+", the oldest for "+words.Duration(waiting)))
		if *f.TimeLeft > 0 {
			f.Evidence = append(f.Evidence,
				checks.Seconds("time_left_seconds", *f.TimeLeft).Saying(words.Duration(*f.TimeLeft)+" until the subscription is deactivated"))
		}
	}
	report(p, a, f)
}

// ago is a moment on the distributor's clock, and how long ago that was.
func ago(key string, d *replication.Distributor, moment time.Time) checks.Item {
	return checks.Time(key, moment).Saying(fmt.Sprintf("%s, %s ago", words.Time(moment), words.Duration(d.Since(moment))))
}

func aboutStall(a *replication.Agent) checks.Subject { return checks.AboutStall(checks.AboutItself(a)) }

// showWaits lists what the sessions on a server are waiting for.
const showWaits = `SELECT r.session_id, s.program_name, r.blocking_session_id, r.wait_type, r.wait_time
FROM sys.dm_exec_requests AS r
JOIN sys.dm_exec_sessions AS s ON s.session_id = r.session_id
WHERE s.is_user_process = 1;`

// findStall is showWaits for the server where an agent does its heavy work.
func findStall(a *replication.Agent) string {
	return checks.On(cmp.Or(a.Subscriber.Server, a.Distributor.Reached(a.Publisher).Server, a.Distributor.Name.Server), showWaits)
}

const restartCaution = "Stopping an agent in the middle of a large transaction rolls its work back, and it starts that transaction again."
