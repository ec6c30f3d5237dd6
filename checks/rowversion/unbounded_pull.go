package rowversion

import (
	"fmt"

	"replcheck/checks"
	"replcheck/internal/rowversion"
	"replcheck/internal/tsql"
)

var unboundedPull = checks.Check{
	ID: "rowversion-unbounded-pull", Title: "A pull resumes from the highest rowversion that it has seen",
	Severity: checks.Warning, Scope: checks.EachSchema, Needs: codeNeeds,
	Help: checks.Help{
		Why: "Transactions do not commit in the order of their rowversions. When the next mark is the highest version seen, by MAX, " +
			"TOP (1) or the last row read, a lower version that commits afterwards is never pulled. Row versioning makes this " +
			"likely, and a locking read does not rule it out.",
		Quiet: "A highest version taken below MIN_ACTIVE_ROWVERSION() or under a table lock, optimistic concurrency on one row, " +
			"and columns that are only named like a rowversion.",
		Confirm: "With READ_COMMITTED_SNAPSHOT on, update one row in a transaction and leave it open. Update another and commit, " +
			"run the pull, commit the first, and run the pull again. The first row does not arrive.",
		Fix: "Read only the versions below MIN_ACTIVE_ROWVERSION() in the statement that gives the next mark. " + resync,
	},
	Run: func(p *checks.Pass) {
		seen := once{}
		for _, pull := range feeds(p).Pulls {
			switch mark, unbounded := pull.Unbounded(); {
			case !unbounded:
			case pull.Unsure:
				undefined(p, pull, pull.Column+" may or may not be a rowversion")
			case seen.first(pull.Lower.At):
				p.Report(uncapped(pull, mark))
			}
		}
	},
}

func uncapped(pull *rowversion.Pull, mark rowversion.Mark) checks.Finding {
	f := inPull(pull, pull.Lower.At)
	f.Title = fmt.Sprintf("%s resumes from the highest version seen in %s, so a lower one that commits later is never pulled", f.Object.Name, pull.Access.Name)
	f.Detail = "Nothing keeps the mark below the versions of open transactions."
	if mark.Implied {
		f.Detail = "The pull has no upper bound and returns no mark, so its caller can only resume from the highest version in the rows."
	}
	f.Evidence = append(f.Evidence, chain(mark, pull))
	f.Fix = checks.Fix{Summary: "Take the next mark only from versions below MIN_ACTIVE_ROWVERSION().", Caution: resync + " " + stalls}
	first := pull.Access.Step
	if mark.Trace != pull.Trace || mark.Step().Index < first.Index {
		first = mark.Step()
	}
	f.Fix.SQL = checks.Comment("Before "+first.At.String()+":") + "\nDECLARE @lowest_open binary(8) = MIN_ACTIVE_ROWVERSION();"
	if mark.Trace == pull.Trace && mark.Site().Module() == pull.Lower.At.Module() {
		f.Fix.SQL += "\n" + edit(pull.Lower.At, "beside the lower bound", "AND "+pull.Lower.Subject+" < @lowest_open")
	}
	if mark.Access != pull.Access {
		f.Fix.SQL += "\n" + edit(mark.Site(), "as a condition on "+mark.Access.Name, tsql.QuoteName(mark.Name)+" < @lowest_open")
	}
	return f
}
