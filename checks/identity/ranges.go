package identity

import (
	"errors"
	"math"
	"math/big"
	"slices"
	"strings"

	"replcheck/internal/facts"
	"replcheck/internal/tsql"
)

// rangeConstraintPrefix starts the name of the check constraint through which replication enforces a node's ranges.
const rangeConstraintPrefix = "repl_identity_range_"

// interval is the identity values from low to high, both included.
type interval struct{ low, high *big.Int }

var one = big.NewInt(1)

func rangeConstraint(table *facts.Table) *facts.Check {
	for _, check := range table.Checks {
		if strings.HasPrefix(strings.ToLower(check.Name), rangeConstraintPrefix) {
			return check
		}
	}
	return nil
}

var errNotRanges = errors.New("it is not a list of ranges")

// parseRanges reads a range constraint: ([id]>(0) AND [id]<=(1000) OR [id]>(1000) AND [id]<=(2000)).
func parseRanges(definition string) ([]interval, error) {
	predicate, err := tsql.ParseExpr(definition)
	if err != nil {
		return nil, err
	}
	var intervals []interval
	for _, alternative := range tsql.Operands(predicate, tsql.OpOr) {
		var in interval
		for _, bound := range tsql.Operands(alternative, tsql.OpAnd) {
			comparison, ok := tsql.Unparen(bound).(*tsql.Binary)
			if !ok {
				return nil, errNotRanges
			}
			switch n := integer(comparison.Right); {
			case n == nil:
				return nil, errNotRanges
			case comparison.Op == tsql.OpGt:
				in.low = n.Add(n, one)
			case comparison.Op == tsql.OpGe:
				in.low = n
			case comparison.Op == tsql.OpLt:
				in.high = n.Sub(n, one)
			case comparison.Op == tsql.OpLe:
				in.high = n
			}
		}
		if in.low == nil || in.high == nil {
			return nil, errNotRanges
		}
		intervals = append(intervals, in)
	}
	return intervals, nil
}

// integer reads a whole number, or returns nil. The server ends those beyond int with a point.
func integer(e tsql.Expr) *big.Int {
	switch e := tsql.Unparen(e).(type) {
	case *tsql.Literal:
		n, _ := new(big.Int).SetString(strings.TrimSuffix(e.Value, "."), 10)
		return n
	case *tsql.Unary:
		if n := integer(e.X); n != nil && e.Op == tsql.OpSub {
			return n.Neg(n)
		}
	}
	return nil
}

func intervalsOf(ranges []facts.IdentityRange) []interval {
	intervals := make([]interval, len(ranges))
	for i, r := range ranges {
		intervals[i] = interval{new(big.Int).Add(r.Begin, one), r.End}
		if r.End.Cmp(r.Begin) < 0 {
			intervals[i] = interval{r.End, new(big.Int).Sub(r.Begin, one)}
		}
	}
	return intervals
}

// supply counts the inserts that some intervals allow.
type supply struct {
	total, left *big.Int
	// stranded is set when values are left, but the next one falls short of them.
	stranded bool
}

// supplyOf counts what is left after last, in the direction of the increment.
func supplyOf(intervals []interval, last, increment *big.Int) supply {
	step := new(big.Int).Abs(increment)
	if increment.Sign() < 0 {
		last, intervals = new(big.Int).Neg(last), slices.Clone(intervals)
		for i, in := range intervals {
			intervals[i] = interval{new(big.Int).Neg(in.high), new(big.Int).Neg(in.low)}
		}
	}
	s := supply{total: new(big.Int), left: new(big.Int)}
	next := new(big.Int).Add(last, step)
	count := func(low, high *big.Int) *big.Int {
		if low.Cmp(high) > 0 {
			return new(big.Int)
		}
		n := new(big.Int).Sub(high, low)
		return n.Add(n.Quo(n, step), one)
	}
	inside := false
	for _, in := range intervals {
		from := in.low
		if next.Cmp(in.low) >= 0 {
			// An insert that ends a range makes replication's trigger move the identity to the next.
			from, inside = next, inside || last.Cmp(in.high) <= 0
		}
		s.total.Add(s.total, count(in.low, in.high))
		s.left.Add(s.left, count(from, in.high))
	}
	s.stranded = !inside && s.left.Sign() > 0
	return s
}

func (s supply) usedPercent() float64 {
	if s.total.Sign() == 0 {
		return 100
	}
	used := new(big.Int).Sub(s.total, s.left)
	percent, _ := new(big.Rat).SetFrac(used.Mul(used, big.NewInt(100)), s.total).Float64()
	return percent
}

// leftCount is the inserts left, as far as an int64 holds them.
func (s supply) leftCount() int64 {
	if s.left.IsInt64() {
		return s.left.Int64()
	}
	return math.MaxInt64
}

// mergeArticleOf finds a table's merge article, preferring one that the database publishes itself.
func mergeArticleOf(db *facts.Database, table *facts.Table) (publication *facts.MergePublication, article *facts.MergeArticle) {
	for _, p := range db.MergePublications {
		for i := range p.Articles {
			if p.Articles[i].Table == table.Name && (article == nil || p.Own && !publication.Own) {
				publication, article = p, &p.Articles[i]
			}
		}
	}
	return publication, article
}
