package schema

import (
	"fmt"
	"slices"
	"strings"

	"replcheck/internal/source"
	"replcheck/internal/sqlcmd"
	"replcheck/internal/tsql"
)

// The limits of the strings that one file builds and executes while it is replayed.
const (
	MaxDynamicDepth = 16
	MaxDynamicSize  = 16 << 20 // bytes in one string
	maxDynamicParts = 200_000  // pieces in one string
	maxDynamicTotal = 4 * MaxDynamicSize
)

// call replays the system procedures that change a schema. Users' procedures are not entered.
func (b *batch) call(stmt *tsql.Exec) {
	args := arguments{b, stmt.Args}
	procedure := strings.ToLower(stmt.Proc.Object)
	if stmt.Proc.Server == "" && strings.HasPrefix(procedure, "sp_") {
		db, _ := b.locate(stmt.Proc)
		switch procedure {
		case "sp_executesql":
			if len(stmt.Args) > 0 {
				b.execute(db, stmt.Args[0].Value)
			}
		case "sp_rename":
			b.rename(db, args)
		case "sp_addtype":
			b.addType(args)
		default:
			b.setUpReplication(db, procedure, args)
		}
	}
	b.forget(stmt.Return)
	for _, arg := range stmt.Args {
		if variable, ok := arg.Value.(*tsql.Variable); ok && arg.Output {
			b.forget(variable.Name)
		}
	}
}

// arguments are those of a procedure call.
type arguments struct {
	batch *batch
	list  []*tsql.Arg
}

// value finds an argument by its name or by its position, counted from 0.
func (a arguments) value(position int, name string) value {
	if i := slices.IndexFunc(a.list, func(arg *tsql.Arg) bool { return strings.EqualFold(arg.Name, name) }); i >= 0 {
		return a.batch.evaluate(a.list[i].Value)
	}
	if position < len(a.list) && a.list[position].Name == "" {
		return a.batch.evaluate(a.list[position].Value)
	}
	return value{}
}

// text is empty for an argument that is missing or unknown.
func (a arguments) text(position int, name string) string {
	return a.batch.spell(a.value(position, name))
}

func (a arguments) is(position int, name, want string) bool {
	return strings.EqualFold(a.text(position, name), want)
}

// execute replays a string whose whole text the file shows.
func (b *batch) execute(db *Database, sql tsql.Expr) {
	v := b.evaluate(sql)
	refuse := func(format string, limit int) {
		b.Unread(b.text.Position(int(sql.Pos().Start)), fmt.Sprintf(format, limit))
	}
	if v.kind == textValue && b.depth >= MaxDynamicDepth {
		refuse("dynamic SQL is nested deeper than the limit of %d", MaxDynamicDepth)
		return
	}
	text, ok := b.flatten(v)
	if !ok {
		if v.kind == oversized || v.kind == textValue {
			refuse("dynamic SQL grows past the limit of %d MB", MaxDynamicSize>>20)
		}
		return
	}
	caller := b.db
	b.db = db
	for _, piece := range sqlcmd.Expand(text, sqlcmd.Options{}).Batches {
		b.executeBatch(piece, v.certain())
	}
	b.db = caller // a USE ends with the string
}

func (b *batch) executeBatch(text source.Text, certain bool) {
	script := tsql.Parse(text.String())
	inner := batch{Session: b.Session, text: text, script: script, branch: b.branch, mayBeOver: b.mayBeOver, depth: b.depth + 1}
	defines := false
	for _, parsed := range script.Batches {
		inner.runAll(parsed.Stmts)
		defines = defines || slices.ContainsFunc(parsed.Stmts, func(stmt tsql.Stmt) bool {
			_, isModule := stmt.(*tsql.Module)
			return isModule
		})
	}
	// Pieces from several branches need not add up to T-SQL.
	if defines || certain && len(script.Unparsed) > 0 {
		b.count(text, script)
	}
}
