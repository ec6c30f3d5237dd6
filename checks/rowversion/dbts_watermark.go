package rowversion

import (
	"fmt"
	"slices"

	"replcheck/checks"
	"replcheck/internal/flow"
	"replcheck/internal/rowversion"
)

var dbtsWatermark = checks.Check{
	ID: "dbts-watermark", Title: "@@DBTS is the watermark of a rowversion pull",
	Severity: checks.Critical, Scope: checks.EachSchema, Needs: codeNeeds,
	Help: checks.Help{
		Why: "A row gets its rowversion when it is written, not when it commits, and @@DBTS counts it at once. A pull that runs " +
			"in between does not see the row, moves its mark past it, and never asks for it again. No error is raised. " +
			"The check follows @@DBTS to a pull's bounds, to the table in which its mark is saved, and to the client as its anchor.",
		Quiet: "@@DBTS in comments and in strings that are never executed, logged, used to measure a lag, stamped on a row, " +
			"returned as a row's own token, or held back by MIN_ACTIVE_ROWVERSION().",
		Confirm: "Update a row in one session and leave the transaction open. In another, the first value already includes that row and the second stops at it:\n" +
			"\tSELECT @@DBTS AS last_used, MIN_ACTIVE_ROWVERSION() AS lowest_open;",
		Fix: "Take the mark from MIN_ACTIVE_ROWVERSION(), and read from >= the old mark to < the new one. Changing the function " +
			"alone still loses the row on the edge, unless you subtract 1 from it. " + resync,
	},
	Run: func(p *checks.Pass) {
		found, seen := feeds(p), once{}
		for _, pull := range found.Pulls {
			// A module that bounds a pull by @@DBTS and reads it again for the mark has one fault.
			marks := slices.DeleteFunc(pull.DBTS(), func(m rowversion.Mark) bool { return !seen.first(m.Site()) })
			for len(marks) > 0 {
				first, others := marks[0], []flow.Site{}
				marks = slices.DeleteFunc(marks[1:], func(m rowversion.Mark) bool {
					together := m.Site().Module() == first.Site().Module()
					if together {
						others = append(others, m.Site())
					}
					return together
				})
				p.Report(dbtsInPull(pull, first, others))
			}
		}
		for _, mark := range found.Anchors {
			if seen.first(mark.Site()) {
				p.Report(dbtsAsAnchor(mark))
			}
		}
	},
}

const (
	dbtsDetail = "@@DBTS already counts the versions of open transactions. Their rows are not visible when the pull runs, and lie below its mark once they commit."
	// lastSafeVersion equals @@DBTS while no transaction is open, so operators and saved marks stay right.
	lastSafeVersion = "CONVERT(binary(8), CONVERT(bigint, MIN_ACTIVE_ROWVERSION()) - 1)"
)

func dbtsInPull(pull *rowversion.Pull, mark rowversion.Mark, others []flow.Site) checks.Finding {
	f := inPull(pull, mark.Site())
	f.Title = fmt.Sprintf("%s takes the watermark for %s from @@DBTS, so rows that commit late are never pulled", f.Object.Name, pull.Access.Name)
	f.Detail, f.Fix = dbtsDetail, replaceDBTS(mark)
	f.Evidence = append(f.Evidence, chain(mark, pull))
	for _, site := range others {
		f.Fix.SQL += "\n" + checks.Comment(fmt.Sprintf("Use that value also in line %d, from a variable that is set once.", site.Line()))
	}
	// Where one statement holds the whole window, the half-open form needs no arithmetic.
	if len(others) == 0 && len(pull.Uppers) == 1 && len(pull.Uppers[0].Marks) == 1 && mark.Trace == pull.Trace && mark.Number == 0 {
		upper := pull.Uppers[0]
		moved := func(m rowversion.Mark) bool {
			return m.Number != 0 || m.Inexact || m.Origin != nil && m.Origin != mark.Origin
		}
		if upper.Marks[0].Origin == mark.Origin && upper.At != mark.Site() && !slices.ContainsFunc(pull.Next, moved) && upper.Operand().Variable {
			f.Fix.Summary = "Take the mark from MIN_ACTIVE_ROWVERSION(), and read from >= the old mark to < the new one."
			f.Fix.SQL = edit(mark.Site(), "in place of @@DBTS", "MIN_ACTIVE_ROWVERSION()") + "\n" + edit(pull.Lower.At, "as the bounds",
				fmt.Sprintf("%s >= %s AND %s < %s", pull.Lower.Subject, pull.Lower.Operand().SQL, upper.Subject, upper.Operand().SQL))
		}
	}
	return f
}

func dbtsAsAnchor(mark rowversion.Mark) checks.Finding {
	object := checks.InModule(mark.Site().Module())
	return checks.Finding{
		Title:  object.Name + " takes a sync anchor from @@DBTS, so rows that commit late are never pulled",
		Detail: dbtsDetail, Object: object, Location: checks.AtSite(mark.Site()),
		Evidence: checks.Evidence{chain(mark, nil)}, Fix: replaceDBTS(mark),
	}
}

func replaceDBTS(mark rowversion.Mark) checks.Fix {
	return checks.Fix{
		Summary: "Use MIN_ACTIVE_ROWVERSION() less 1. It equals @@DBTS while no transaction is open, so the operators and saved marks stay as they are.",
		SQL:     edit(mark.Site(), "in place of @@DBTS", lastSafeVersion),
		Caution: resync + " " + stalls,
	}
}
