package collect_test

import (
	"fmt"
	"strings"
	"testing"

	"replcheck/checks"
	"replcheck/checks/checktest"
	"replcheck/internal/collect"
	"replcheck/internal/facts"
	"replcheck/internal/standin"
	queries "replcheck/sql"
)

// subscribers is a scenario that adds continuous push subscriptions to a publication, at a position or up to date.
func subscribers(publication string, count int, position string) string {
	script := "USE distribution;\n"
	for i := range count {
		script += fmt.Sprintf("EXEC standin.add_subscription N'%s', N'SHOP%d', N'%[1]s%[3]s', @xact_seqno = %[3]s;\n", publication, i, position)
	}
	return script
}

func TestHealthyAgentsAddNoRoundTrips(t *testing.T) {
	t.Parallel()
	var trips []int
	for _, agents := range []int{0, 100} {
		servers := standin.Start(t, subscribers("SalesPub", agents, "NULL"))
		wantGreen(t, scan(t, servers, "DIST1"))
		server := servers.Server("DIST1")
		if trips = append(trips, server.RoundTrips()); server.RowsRead("MSrepl_commands") > 0 {
			t.Errorf("%d commands were read, and no agent is behind", server.RowsRead("MSrepl_commands"))
		}
	}
	if trips[0] != trips[1] {
		t.Errorf("100 more agents took the round trips from %d to %d", trips[0], trips[1])
	}
}

func TestCommandsAreReadWithinABudget(t *testing.T) {
	t.Parallel()
	// Read in full for each agent, this backlog would be twice the budget.
	const agents = 50
	const commands = 2 * collect.CommandBudget / agents
	servers := standin.Start(t, subscribers("SalesPub", agents, "0x00000030000000100001")+
		fmt.Sprintf("EXEC standin.add_transaction 0x00000040000000100001, @minutes_ago = 600, @commands = %d;", commands))
	capped := 0
	for _, agent := range checktest.Collect(t, checktest.Options(t, servers, "DIST1")).Servers[0].Database("distribution").Distribution.Agents {
		if agent.Kind == facts.DistributionAgent && agent.Backlog != nil && agent.Backlog.Capped {
			capped++
		}
	}
	if read := servers.Server("DIST1").RowsRead("MSrepl_commands"); read > collect.CommandBudget || read < collect.CommandBudget/2 || capped != agents {
		t.Errorf("%d commands were read, and %d backlogs say that they are capped", read, capped)
	}
}

func TestAListThatReachesItsCapIsPartial(t *testing.T) {
	t.Parallel()
	limit := queries.Named("query_store").Cap
	for rows, want := range map[int]facts.Status{limit: facts.Complete, limit + 1: facts.Truncated} {
		servers := standin.Start(t, fmt.Sprintf(`:connect PUB1
			USE Sales;
			INSERT sys.query_store_query_text (query_sql_text) SELECT N'SELECT Total FROM dbo.Orders WHERE OrderID = 1' FROM GENERATE_SERIES(1, %d);
			INSERT sys.query_store_query (query_text_id, object_id) SELECT query_text_id, 0 FROM sys.query_store_query_text;`, rows))
		estate := checktest.Collect(t, checktest.Options(t, servers))
		r := judge(estate)
		said := strings.Contains(strings.Join(r.GapLines(checks.Partial), "\n"), "only the first 500 rows")
		if got := estate.Server("PUB1").Database("Sales").Reads[facts.StoredStatements]; got.Status != want || said != (want == facts.Truncated) {
			t.Errorf("%d rows: %+v, partial: %q", rows, got, r.GapLines(checks.Partial))
		}
		wantGreen(t, r)
	}
}
