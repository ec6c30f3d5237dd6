package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"replcheck/checks"
	"replcheck/checks/admin"
	"replcheck/internal/facts"
	"replcheck/internal/replication"
	"replcheck/internal/tsql"
	"replcheck/internal/words"
)

// reportFailing is the finding of agent-failed and agent-retrying. state completes "The agent …".
func reportFailing(p *checks.Pass, a *replication.Agent, state, detail string) {
	p.Require(facts.AgentErrors) // without them the failure still stands, and its reason may be missing
	failure := cmp.Or(a.Failure(), replication.DecodeMessage(facts.Message{}))
	f := checks.Finding{
		Severity: failingSeverity(a, failure),
		Title:    fmt.Sprintf("%s %s: %s", named(a), state, failure.Headline()),
		Detail:   strings.TrimSpace(harm(a) + " " + detail),
		Evidence: errorEvidence(failure),
		Fix:      mend(a, failure),
		About:    append(checks.AboutWork(a), aboutError(a, failure)...),
	}
	if a.Deactivated() {
		f.Detail = fmt.Sprintf("%s gets no changes until the subscription is reinitialized.", a.Subscriber)
		f.Fix = mend(a, &replication.Failure{ErrorInfo: replication.Explain(markedInactive)})
	}
	if a.OwnerMissing() {
		f.Evidence = append(f.Evidence, checks.Flag("owner_missing", true).Saying("no login has the SID of the database's owner"))
	}
	if run := a.Failures; run != nil {
		f.Evidence = append(f.Evidence, ago("failing_since", a.Distributor, run.First), checks.Count("failures", run.Count))
	}
	// A stall or a stopped service explains only a failure that has no reason of its own.
	if failure.Explained() {
		f.About = slices.DeleteFunc(f.About, func(s checks.Subject) bool { return s.Kind == checks.SameJobHost })
	}
	if !failure.Explained() || failure.Remedy == replication.FindStall {
		f.About = append(f.About, aboutStall(a))
	}
	reportDown(p, a, f)
}

const markedInactive = 21074

// failingSeverity is a warning where the failure is no outage by itself.
func failingSeverity(a *replication.Agent, failure *replication.Failure) checks.Severity {
	switch {
	case a.Kind == facts.SnapshotAgent && !snapshotAwaited(a), a.Anonymous, !inUse(a), failure.Remedy == replication.RunSnapshot:
		return checks.Warning
	}
	return checks.Critical
}

// aboutError names the databases where the error can have been raised.
func aboutError(a *replication.Agent, failure *replication.Failure) []checks.Subject {
	var about []checks.Subject
	// An error for lack of room names the database that is full.
	full, named := failure.Remedy == replication.MakeRoom, failure.Message.Object
	for _, db := range a.Writes() {
		if !full || named == "" || strings.EqualFold(named, db.Database) {
			about = append(about, checks.AboutError(int(failure.Number()), db))
		}
	}
	// A Log Reader writes only to the distribution database.
	if full && (len(a.Writes()) == 0 && named == "" || strings.EqualFold(named, a.Distributor.Name.Database)) {
		about = append(about, checks.AboutError(int(failure.Number()), a.Distributor.Name))
	}
	return about
}

func errorEvidence(failure *replication.Failure) checks.Evidence {
	var evidence checks.Evidence
	if number := failure.Number(); number != 0 && number != replication.QueryTimeout {
		item := checks.Number("error", number)
		others := slices.DeleteFunc(slices.Clone(failure.Numbers), func(n int64) bool { return n == number || n == replication.QueryTimeout })
		if len(others) > 0 {
			item = item.Saying(fmt.Sprintf("%d, logged with %s", number, words.List(numerals(others))))
		}
		evidence = append(evidence, item)
	}
	if object := failure.Message.Object; object != "" {
		evidence = append(evidence, checks.Text("concerns", object))
	}
	if text := failure.Message.Text; text != "" {
		evidence = append(evidence, checks.Text("message", text))
	}
	if !failure.Seqno.IsZero() {
		evidence = append(evidence,
			checks.Text("xact_seqno", failure.Seqno.String()).DataOnly(),
			checks.Number("command", failure.CommandID).Saying(fmt.Sprintf("%d of transaction %s", failure.CommandID, failure.Seqno)))
	}
	return evidence
}

func numerals(numbers []int64) []string {
	texts := make([]string, len(numbers))
	for i, number := range numbers {
		texts[i] = strconv.FormatInt(number, 10)
	}
	return texts
}

// mend writes the fix for an error. An agent whose job has stopped is then started.
func mend(a *replication.Agent, failure *replication.Failure) checks.Fix {
	fix := remedy(a, failure)
	fix.Summary = cmp.Or(fix.Summary, failure.Fix)
	if a.Job != nil && !a.Job.Running() && failure.Remedy != replication.Reinitialize {
		fix.SQL = strings.TrimSpace(fix.SQL + "\n" + checks.On(a.RunsOn()+", once that is mended", admin.StartJob(a.Job.Name)))
	}
	return fix
}

func remedy(a *replication.Agent, failure *replication.Failure) checks.Fix {
	delivers := a.Kind == facts.DistributionAgent

	switch r := failure.Remedy; {
	case r == replication.InspectCommand && delivers && !failure.Seqno.IsZero():
		return checks.Fix{
			SQL:     browse(a, failure.Seqno, failure.CommandID),
			Caution: "The command holds row data. Do not reach for -SkipErrors: it leaves the subscriber wrong and hides the next difference too.",
		}
	case r == replication.ScriptProcedures && delivers:
		return checks.Fix{
			SQL:     forEachPublication(a, "sp_scriptpublicationcustomprocs", ""),
			Caution: "Running the output replaces any of those procedures that were edited at the subscriber.",
		}
	case r == replication.RenewRange:
		return checks.Fix{SQL: forEachPublication(a, "sp_adjustpublisheridentityrange", "")}
	case r == replication.Reinitialize:
		return checks.Fix{Caution: "Reinitializing replaces the subscriber's tables from a new snapshot. Setting the status back by hand is unsafe: the missed commands may be gone."}
	case r == replication.RunSnapshot:
		return checks.Fix{
			SQL:     forEachPublication(a, "sp_startpublication_snapshot", ""),
			Caution: "Making a snapshot reads the published tables and takes locks on them.",
		}
	case r == replication.SetOwner && (delivers || a.Kind == facts.LogReaderAgent):
		return admin.SetOwner(cmp.Or(a.Subscriber, a.Distributor.Reached(a.Publisher)), "")
	case r == replication.SetJobOwner && a.JobName() != "":
		return checks.Fix{
			SQL:     checks.On(a.RunsOn(), "EXEC msdb.dbo.sp_update_job @job_name = "+tsql.QuoteString(a.JobName())+", @owner_login_name = N'sa';"),
			Caution: "The job's T-SQL steps then run as a sysadmin.",
		}
	case r == replication.OpenDatabase:
		return checks.Fix{Summary: whyClosed(a, failure), SQL: readMessage(a, failure)}
	case r == replication.StopOtherReader && rivalCapture(a) != nil:
		return dropCapture(*rivalCapture(a))
	case r == replication.FindStall:
		return checks.Fix{SQL: findStall(a), Caution: restartCaution}
	}
	return checks.Fix{SQL: readMessage(a, failure)}
}

// forEachPublication calls a procedure at the publisher for each publication that an agent serves.
func forEachPublication(a *replication.Agent, procedure, moreArguments string) string {
	var calls []string
	for _, publication := range a.Publications {
		calls = append(calls, "EXEC sys."+procedure+" @publication = "+tsql.QuoteString(publication.Name)+moreArguments+";")
	}
	if len(calls) == 0 {
		return ""
	}
	return admin.AtPublisher(a.Distributor, a.Publisher, calls...)
}

// browse shows one command. Unbounded, sp_browsereplcmds would read the whole table. It takes a seqno's first ten bytes.
func browse(a *replication.Agent, seqno facts.Seqno, command int64) string {
	call := fmt.Sprintf("EXEC sys.sp_browsereplcmds @xact_seqno_start = N'0x%[1]X', @xact_seqno_end = N'0x%[1]X',\n    @publisher_database_id = %d", seqno[:10], a.DatabaseID)
	if command > 0 {
		call += fmt.Sprintf(", @command_id = %d", command)
	}
	return checks.In(a.Distributor.Name, call+";")
}

// readMessage shows an error's whole text, which a report leaves out because it can quote a row.
func readMessage(a *replication.Agent, failure *replication.Failure) string {
	switch {
	case failure.ID != 0:
		return checks.In(a.Distributor.Name, fmt.Sprintf("SELECT time, error_code, error_text FROM dbo.MSrepl_errors WHERE id = %d;", failure.ID))
	case a.JobName() != "":
		return checks.On(a.RunsOn(), admin.JobHistory(a.JobName()))
	}
	return ""
}
