package tsql

import (
	"strings"
	"testing"
)

func TestLargeScriptKeepsOneOfARunOfSeedRows(t *testing.T) {
	t.Parallel()
	const row = "INSERT dbo.City (Id, Seen) VALUES (-1, CAST(N'2024-01-31' AS date)), (2, NULL)\n"
	kept := []string{
		"INSERT dbo.City (Id, Seen) VALUES (1, @@DBTS)", "INSERT dbo.Town (Id, Seen) VALUES (1, 2)", "INSERT dbo.Town (Id) VALUES (1)",
		"INSERT #t VALUES (1)", "INSERT #t VALUES (2)", "INSERT dbo.Town VALUES (1,,)", "DELETE dbo.City",
	}
	rows := LargeScript / len(row)
	script := Parse(strings.Repeat(row, rows) + strings.Join(kept, "\n"))
	if got := len(script.Batches[0].Stmts); got != 1+len(kept) || script.Statements != rows+len(kept) || len(script.Unparsed) != 1 {
		t.Errorf("%d statements are kept of %d, and %d are unparsed", got, script.Statements, len(script.Unparsed))
	}
	if got := len(Parse(row + row).Batches[0].Stmts); got != 2 {
		t.Errorf("a small script keeps %d of 2 statements", got)
	}
}
