package checks

import (
	"cmp"
	"fmt"
	"time"

	"replcheck/internal/facts"
	"replcheck/internal/replication"
	"replcheck/internal/tsql"
)

// In is a fix's SQL for one database of any server.
func In(db facts.DatabaseName, lines ...string) string {
	return On(db.Server, Script(db.Database, lines...))
}

// AtPublisher is In for a published database, at its listener if it has been redirected to one.
func AtPublisher(d *replication.Distributor, published facts.DatabaseName, lines ...string) string {
	return In(Reached(d, published), lines...)
}

// Reached is a published database under the name that finds it after a failover: its listener's, if it has been redirected to one.
func Reached(d *replication.Distributor, published facts.DatabaseName) facts.DatabaseName {
	published.Server = cmp.Or(d.RedirectOf(published), published.Server)
	return published
}

// ChangePublication is the statement that sets a property of a transactional or snapshot publication.
func ChangePublication(publication, property, value string) string {
	return fmt.Sprintf("EXEC sys.sp_changepublication @publication = %s, @property = %s, @value = %s;",
		tsql.QuoteString(publication), tsql.QuoteString(property), tsql.QuoteString(value))
}

// ChangeRetention is the statement that sets min_distretention or max_distretention.
func ChangeRetention(d *replication.Distributor, property string, retention time.Duration) string {
	return fmt.Sprintf("EXEC sys.sp_changedistributiondb @database = %s, @property = %s, @value = N'%d';",
		tsql.QuoteString(d.Name.Database), tsql.QuoteString(property), retention/time.Hour)
}

// SetOwner is the fix for a database that no login owns.
func SetOwner(db facts.DatabaseName, summary string) Fix {
	return Fix{
		Summary: summary,
		SQL:     On(db.Server, "ALTER AUTHORIZATION ON DATABASE::"+tsql.QuoteName(db.Database)+" TO [sa];"),
		Caution: "Any login that exists will do. If the database is TRUSTWORTHY, choose one that is not a sysadmin.",
	}
}
