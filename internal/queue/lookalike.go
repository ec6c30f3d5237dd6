package queue

import (
	"regexp"
	"slices"

	"replcheck/internal/facts"
	"replcheck/internal/flow"
	"replcheck/internal/tsql"
)

// isReal tells a claim from the other code that picks rows and changes them: a
// backfill, a purge, the upkeep of one customer's rows.
func (f *finder) isReal(c *Claim) bool {
	scoped, skips := len(c.scope()) > 0, c.Hinted("READPAST")
	if !c.limited && !skips && (scoped || len(c.moved()) == 0 || joinsNamedRows(c.Pick)) {
		return false // nearly every UPDATE and DELETE ends here
	}
	use, looped := f.usage(c), inLoop(c.Take.Access.Step)
	handedOver := use&(returned|executed) != 0
	switch {
	case c.Pick.Step.Frame.Module.Kind == facts.Script && !c.locks() && use&returned == 0 && (looped || !handedOver && !c.isGuardedHead()):
		return false // a migration runs once, and alone
	case !skips && c.newestFirst() && (scoped || !c.locks() && !handedOver):
		return false
	case c.deletes():
		return handedOver || c.isSingle() && !c.isAtomic() && (c.locks() || use != 0 && len(Conditions(c.Pick)) == 0)
	case !skips && scoped && f.isLookup(c):
		return false
	case len(c.moved()) == 0 && !c.rotates(): // only the lock keeps other workers off the row
		headOfState := len(c.Order) > 0 && !scoped && slices.ContainsFunc(own(c.Pick), isConstant)
		return c.limited && use != 0 && (skips || c.locks() && headOfState)
	case !c.limited && !skips && use == 0:
		return false
	case c.locks():
		return use != 0 || !looped || c.isSingle()
	case use&returned != 0:
		return true
	case use != 0:
		return c.marks() && (handedOver || c.limited && (!scoped || c.signs()))
	}
	// With ORDER BY NEWID() it draws a sample.
	return !looped && c.signs() || !scoped && !c.isAtomic() && c.isSingle() && c.marks() && !mentions(c.Pick.Step.Stmt, "NEWID")
}

// joinsNamedRows reports whether the caller narrows a read by way of another table.
func joinsNamedRows(read *flow.Access) bool {
	return slices.ContainsFunc(read.Predicates, func(p flow.Predicate) bool {
		other := joined(read, p)
		return other != nil && slices.ContainsFunc(own(other), isGiven)
	})
}

// laneColumn is named for a division of the work, which many waiting rows share.
var laneColumn = regexp.MustCompile(`(?i)queue|lane|channel|topic|type|kind|category|pool|partition|shard|tenant|priority|worker|node`)

// isLookup reports whether TOP 1 in no order expects just one row, such as a customer's
// open cart. Nothing may suggest that many wait: no column's name, no index on the state, no owner to fill in.
func (f *finder) isLookup(c *Claim) bool {
	table, moved := c.Pick.Table, Columns(c.moved())
	if len(c.Order) > 0 || !c.isSingle() || c.isAtomic() && table != nil ||
		slices.ContainsFunc(Columns(c.scope()), laneColumn.MatchString) ||
		slices.ContainsFunc(c.Take.Sets, func(set flow.Output) bool { return has(moved, set.Name) && isPassed(set) }) {
		return false
	}
	return table == nil || !slices.ContainsFunc(table.Indexes, func(index *facts.Index) bool {
		return slices.ContainsFunc(slices.Concat(index.KeyColumns(), Columns(f.filters[index])), func(column string) bool { return has(moved, column) })
	})
}

// isGuardedHead reports whether the first row in an order is picked in a transaction, as by someone who expects rivals.
func (c *Claim) isGuardedHead() bool {
	return c.isSingle() && len(c.Order) > 0 && c.Pick.Step.Transaction != 0
}

// isSingle reports whether the pick takes one row, and not a batch.
func (c *Claim) isSingle() bool {
	count, _ := c.Pick.TopCount.Constant()
	return count == "1" || c.limited && !c.Pick.Top
}

// marks reports whether the take records a state, a worker or a time, and not a result computed for the row.
func (c *Claim) marks() bool {
	return c.rotates() || c.signs() || slices.ContainsFunc(c.moved(), func(p flow.Predicate) bool {
		return p.Op != isNull || !stamped(c.Take, p.Column) || isTime(c.Pick, p.Column)
	})
}

// signs reports whether the take writes who is calling, or something that the caller passed.
func (c *Claim) signs() bool {
	return slices.ContainsFunc(c.Take.Sets, isPassed) || mentions(c.Take.Access.Step.Stmt, "HOST_NAME", "HOST_ID", "@@SPID")
}

func isPassed(set flow.Output) bool {
	return slices.ContainsFunc(set.Value.Terms(), func(t flow.Term) bool { return t.Kind == flow.Parameter })
}

func inLoop(step *flow.Step) bool {
	for branch := step.Branch; branch != nil; branch = branch.Parent {
		if _, loop := branch.Stmt.(*tsql.While); loop {
			return true
		}
	}
	return false
}
