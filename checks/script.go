package checks

import (
	"strings"

	"replcheck/internal/tsql"
)

// Script is a fix's SQL for one database, a statement or comment to a line.
func Script(database string, lines ...string) string {
	return "USE " + tsql.QuoteName(database) + ";\n" + strings.Join(lines, "\n")
}
