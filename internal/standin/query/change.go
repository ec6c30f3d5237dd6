package query

import (
	"context"
	"slices"
	"strings"

	"replcheck/internal/standin/sqltype"
	"replcheck/internal/tsql"
)

// Change is the part of an UPDATE or DELETE that picks its rows.
type Change struct {
	With   []*tsql.CTE
	Top    *tsql.Top
	Target tsql.Source
	From   []tsql.Source
	Where  tsql.Expr
	// Values are the right sides of an UPDATE's SET.
	Values []tsql.Expr
}

// Match returns the table that a statement changes and, for each row, its id followed by the values.
func (r Runner) Match(ctx context.Context, change Change) (name tsql.Name, result sqltype.Result, err error) {
	result, err = r.run(ctx, func(t *translator) selection {
		for _, definition := range change.With {
			t.defineCTE(definition)
		}
		s := &scope{}
		sources := t.sources(change.From, s)
		target := s.target(change.Target)
		if target == nil {
			sources = append(sources, t.source(change.Target, s))
			target = s.relations[len(s.relations)-1]
		}
		if name = target.table; name.IsZero() || change.Top != nil && change.Top.Percent {
			check(sqltype.Unsupported("changing rows through a CTE or derived table, or by PERCENT"))
		}
		matched := selection{items: []operand{{sql: target.alias + ".id"}}, rest: " FROM " + strings.Join(sources, ", ")}
		// The outer side of a join has rows that are not there to change.
		matched.rest += " WHERE " + target.alias + ".id IS NOT NULL"
		if change.Where != nil {
			matched.rest += " AND " + t.predicate(change.Where, s)
		}
		if change.Top != nil {
			matched.rest += " LIMIT " + t.rowCount(change.Top.Count, nil)
		}
		matched.items = append(matched.items, t.scalars(change.Values, s)...)
		return matched
	})
	return name, result, err
}

// target finds the item of the FROM clause that a statement names: by its alias, or else by its table.
func (s *scope) target(source tsql.Source) *relation {
	ref, ok := source.(*tsql.TableRef)
	if !ok {
		return nil
	}
	i := slices.IndexFunc(s.relations, func(r *relation) bool { return strings.EqualFold(r.name, ref.Name.Object) })
	if i < 0 {
		i = slices.IndexFunc(s.relations, func(r *relation) bool { return strings.EqualFold(r.table.Object, ref.Name.Object) })
	}
	if i < 0 {
		return nil
	}
	return s.relations[i]
}
