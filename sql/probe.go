package queries

import (
	"fmt"
	"slices"
	"strings"
)

// Probe is the query that asks one database about every object that the queries
// of a place declare. It is probe.sql with its list filled in.
func Probe(place Place) *Query {
	var rows []string
	for _, q := range All() {
		if !place.includes(q.RunsIn) {
			continue
		}
		for _, object := range q.Objects() {
			rows = append(rows, fmt.Sprintf("(N'%s', N'%s')", object.Table, object.Column))
		}
	}
	slices.Sort(rows)
	probe := *Named("probe")
	probe.RunsIn = place
	probe.Text = strings.Replace(probe.Text, probeSeed, strings.Join(append([]string{probeSeed}, slices.Compact(rows)...), ",\n    "), 1)
	return &probe
}

// probeSeed is the one row that probe.sql has by itself.
const probeSeed = "(N'sys.objects', N'')"

// includes reports whether a database of this place also runs the queries of another.
func (p Place) includes(other Place) bool {
	return p == other || other == Server || p == Distribution && other == Database
}
