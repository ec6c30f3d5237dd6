package collect

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"replcheck/internal/tsql"
	queries "replcheck/sql"
)

// longestName is the length of sysname.
const longestName = 128

const grantsScript = `-- The least that a login needs for replcheck to check everything. Create the login first,
-- then run this as sysadmin on each publisher, distributor and subscriber. Run it again
-- after adding a database or setting up replication, whose tables it grants only if they exist.
-- On Azure SQL Database, run only the text of @grants, in each database.
USE master;
%s
USE msdb;
%s
DECLARE @grants nvarchar(max) = %s;
DECLARE @id int = 4, @batch nvarchar(max);
WHILE @id IS NOT NULL
BEGIN
    SET @id = (SELECT MIN(database_id) FROM sys.databases
               WHERE database_id > @id AND state_desc = N'ONLINE' AND user_access_desc <> N'SINGLE_USER'
                 AND CAST(DATABASEPROPERTYEX(name, 'Updateability') AS nvarchar(128)) = N'READ_WRITE');
    SET @batch = N'USE ' + QUOTENAME(DB_NAME(@id)) + N';' + @grants;
    IF @id IS NOT NULL EXEC (@batch);
END;
`

// Grants prints the script that gives a login what the queries declare, and no more.
func Grants(login string) (string, error) {
	// sqlcmd would act on a line break or a $(variable) even inside a quoted name.
	if strings.TrimSpace(login) == "" || len(utf16.Encode([]rune(login))) > longestName ||
		strings.ContainsFunc(login, unicode.IsControl) || strings.Contains(login, "$(") {
		return "", errors.New("a login's name has 1 to 128 characters, and no control character or $(")
	}
	var onServer strings.Builder
	for _, need := range needsIn(queries.Server, queries.MSDB, queries.Distribution, queries.Database) {
		if need.OnServer() {
			onServer.WriteString(grant(need, login))
		}
	}
	return fmt.Sprintf(grantsScript, onServer.String(), databaseGrants(login, queries.MSDB),
		tsql.QuoteString("\n"+databaseGrants(login, queries.Distribution, queries.Database))), nil
}

func databaseGrants(login string, places ...queries.Place) string {
	var script strings.Builder
	fmt.Fprintf(&script, "IF DATABASE_PRINCIPAL_ID(%s) IS NULL CREATE USER %[2]s FOR LOGIN %[2]s;\n", tsql.QuoteString(login), tsql.QuoteName(login))
	for _, need := range needsIn(places...) {
		if !need.OnServer() {
			script.WriteString(grant(need, login))
		}
	}
	return script.String()
}

func grant(need queries.Permission, login string) string {
	statement := fmt.Sprintf("GRANT %s TO %s;\n", need, tsql.QuoteName(login))
	if need.Table == "" {
		return statement
	}
	return fmt.Sprintf("IF OBJECT_ID(%s) IS NOT NULL %s", tsql.QuoteString(need.Table), statement)
}

// needsIn lists what the queries of some places need, the permissions on tables last.
func needsIn(places ...queries.Place) []queries.Permission {
	var needs []queries.Permission
	for _, query := range queries.All() {
		if !slices.Contains(places, query.RunsIn) {
			continue
		}
		needs = append(needs, query.Needs...)
		// Only a login that would see a table can tell that it is not there.
		if slices.ContainsFunc(query.IfExists, func(o queries.Object) bool { return !isSystemView(o.Table) }) {
			needs = append(needs, queries.ViewDefinition)
		}
	}
	slices.SortFunc(needs, func(a, b queries.Permission) int { return strings.Compare(a.Table+" "+a.Name, b.Table+" "+b.Name) })
	return slices.Compact(needs)
}
