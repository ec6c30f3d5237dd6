package engine

import (
	"context"
	"fmt"

	"replcheck/internal/standin/dictionary"
	"replcheck/internal/standin/sqltype"
	"replcheck/internal/tsql"
)

// change runs a statement that only a scenario may.
func (s *Session) change(ctx context.Context, statement tsql.Stmt) error {
	switch statement := statement.(type) {
	case *tsql.Insert:
		return s.insert(ctx, statement)
	case *tsql.Update:
		return s.update(ctx, statement)
	case *tsql.Delete:
		return s.delete(ctx, statement.Target, statement.From, statement.Where, statement.Top)
	case *tsql.Truncate:
		return s.delete(ctx, &tsql.TableRef{Name: statement.Table}, nil, nil, nil)
	case *tsql.Passed:
		return s.administer(statement.Text(s.source))
	case *tsql.Transaction:
	case *tsql.Drop:
		s.drop(statement)
	case *tsql.AlterTable:
		s.alterTable(statement)
	case *tsql.CreateTable, *tsql.CreateIndex, *tsql.AlterIndex, *tsql.DropIndex, *tsql.Module, *tsql.EnableTrigger,
		*tsql.CreateSynonym, *tsql.CreateType, *tsql.CreateSchema, *tsql.TransferSchema:
		s.db.define(statement.Pos().Text(s.source))
	default:
		return sqltype.Unsupported("this statement")
	}
	return nil
}

func (s *Session) drop(statement *tsql.Drop) {
	if statement.Kind != tsql.KindDatabase {
		s.db.define(statement.Text(s.source))
	}
	for _, name := range statement.Names {
		if db := s.findDatabase(name.Object); statement.Kind == tsql.KindDatabase && db != nil {
			db.entry.delete()
		} else if t, err := s.existingTable(name); err == nil {
			delete(t.db.tables, t.Table)
			t.db.stale = true
		}
	}
}

// alterTable lets a scenario take a column from a system table, as an old build lacks it.
func (s *Session) alterTable(statement *tsql.AlterTable) {
	if dictionary.Find(qualified(statement.Table)) == nil {
		s.db.define(statement.Text(s.source))
	} else if t, err := s.existingTable(statement.Table); err == nil {
		for _, drop := range statement.Drops {
			if i, ok := t.Position(drop.Name); ok {
				t.dropped[i] = true
			}
		}
	}
}

// insertTarget finds a table, first creating those of its role where that needs no flag.
func (s *Session) insertTarget(name tsql.Name) (*table, error) {
	db, err := s.databaseOf(name)
	if definition := dictionary.Find(qualified(name)); err == nil && definition != nil {
		switch definition.Group {
		case dictionary.Published, dictionary.Merge, dictionary.Subscriber, dictionary.Capture:
			db.addTables(definition.Group)
		case dictionary.Distributor, dictionary.CaptureJobs:
			if db.groups[dictionary.Agent] {
				db.addTables(definition.Group)
			}
		}
	}
	return s.existingTable(name)
}

func (s *Session) insert(ctx context.Context, statement *tsql.Insert) error {
	target, ok := statement.Target.(*tsql.TableRef)
	if !ok || statement.Exec != nil || statement.Top != nil || len(statement.Outputs) > 0 {
		return sqltype.Unsupported("INSERT with EXEC, TOP or OUTPUT")
	}
	t, err := s.insertTarget(target.Name)
	if err != nil {
		return err
	}
	columns := statement.Columns
	for i, traits := range t.Traits {
		if statement.Columns == nil && !traits.Rowversion {
			columns = append(columns, t.Columns[i].Name)
		}
	}

	var queries []*tsql.Query
	if statement.Query != nil {
		q := *statement.Query
		q.With = append(statement.With, q.With...)
		queries = append(queries, &q)
	}
	for _, expressions := range statement.Rows {
		spec := &tsql.QuerySpec{}
		for _, e := range expressions {
			spec.Items = append(spec.Items, &tsql.SelectItem{X: e})
		}
		queries = append(queries, &tsql.Query{Body: spec})
	}

	before := t.count
	for _, q := range queries {
		result, err := s.runner().Select(ctx, q)
		if err != nil {
			return err
		}
		for _, selected := range result.Rows {
			given, err := t.cellsOf(columns, result.Columns, selected)
			if err != nil {
				return err
			}
			t.insert(given)
		}
	}
	s.rowCount, s.lastIdentity = t.count-before, t.lastIdentity
	return nil
}

// cellsOf converts a selected row for the named columns.
func (t *table) cellsOf(names []string, selected []sqltype.Column, row values) (cells, error) {
	if len(names) != len(row) {
		return nil, sqltype.Errorf(110, "The statement names %d columns but gives %d values.", len(names), len(row))
	}
	given := cells{}
	for i, name := range names {
		position, ok := t.Position(name)
		if !ok {
			return nil, sqltype.Errorf(207, "Invalid column name '%s' in %s.", name, t)
		}
		column := t.Columns[position]
		v, err := convert(sqltype.Typed{Type: selected[i].Type, Value: row[i]}, column.Type)
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", column.Name, err)
		}
		given[column.Name] = v
	}
	return given, nil
}

// match finds the rows that a statement changes. Each result row is an id, then the values.
func (s *Session) match(ctx context.Context, target tsql.Source, from []tsql.Source, where tsql.Expr, top *tsql.Top, values []tsql.Expr) (*table, sqltype.Result, error) {
	ref, ok := target.(*tsql.TableRef)
	if !ok || top != nil {
		return nil, sqltype.Result{}, sqltype.Unsupported("UPDATE or DELETE with TOP, or of a function")
	}
	name, result, err := s.runner().Match(ctx, ref, from, where, values)
	if err != nil {
		return nil, result, err
	}
	s.rowCount = len(result.Rows)
	t, err := s.existingTable(name)
	return t, result, err
}

func (s *Session) update(ctx context.Context, statement *tsql.Update) error {
	var columns []string
	var expressions []tsql.Expr
	for _, set := range statement.Set {
		if set.Variable != "" {
			return sqltype.Unsupported("variables in an UPDATE's SET")
		}
		columns, expressions = append(columns, set.Column.Name), append(expressions, compound(set.Column, set.Op, set.Value))
	}
	t, result, err := s.match(ctx, statement.Target, statement.From, statement.Where, statement.Top, expressions)
	if err != nil {
		return err
	}
	for _, matched := range result.Rows {
		given, err := t.cellsOf(columns, result.Columns[1:], matched[1:])
		if err != nil {
			return err
		}
		t.rows[matched[0].(int64)].update(given)
	}
	return nil
}

func (s *Session) delete(ctx context.Context, target tsql.Source, from []tsql.Source, where tsql.Expr, top *tsql.Top) error {
	t, result, err := s.match(ctx, target, from, where, top, nil)
	if err != nil {
		return err
	}
	for _, matched := range result.Rows {
		t.rows[matched[0].(int64)].delete()
	}
	return nil
}
