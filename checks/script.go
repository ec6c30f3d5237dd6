package checks

import (
	"strings"

	"replcheck/internal/facts"
	"replcheck/internal/tsql"
)

// Comment is one line of remark in a fix's SQL. No name in it can start another line.
func Comment(text string) string { return "-- " + strings.Join(strings.Fields(text), " ") }

// On says where to run the lines of a fix's SQL.
func On(server string, lines ...string) string {
	return Comment("On "+server) + "\n" + strings.Join(lines, "\n")
}

// Script is a fix's SQL for one database, a statement or comment to a line.
func Script(database string, lines ...string) string {
	return "USE " + tsql.QuoteName(database) + ";\n" + strings.Join(lines, "\n")
}

// In is a fix's SQL for one database of any server.
func In(db facts.DatabaseName, lines ...string) string {
	return On(db.Server, Script(db.Database, lines...))
}
