package facts

import (
	"cmp"
	"slices"
	"strings"
)

// Join makes one estate of servers that were read apart, in the order of their names.
// Of a server that was read twice the later reading stands whole, since all its
// facts are judged by one clock.
func Join(servers []*Server) *Estate {
	servers = slices.Clone(servers)
	slices.SortStableFunc(servers, func(a, b *Server) int {
		return cmp.Or(cmp.Compare(strings.ToUpper(a.Name), strings.ToUpper(b.Name)), b.Now.Compare(a.Now))
	})
	estate := &Estate{}
	for _, server := range servers {
		if estate.Server(server.Name) == nil {
			estate.Servers = append(estate.Servers, server)
		}
	}
	estate.skipSecondariesOfReadPrimaries()
	return estate
}

// skipSecondariesOfReadPrimaries keeps a healthy availability group from looking unchecked.
func (e *Estate) skipSecondariesOfReadPrimaries() {
	read := map[string]bool{}
	var closed []*Database
	for _, server := range e.Servers {
		for _, db := range server.Databases {
			switch {
			case db.GroupDatabaseID == "" || db.Skipped:
			case db.IsSecondary && db.Unreadable != "":
				closed = append(closed, db)
			case !db.IsSecondary && db.Unreadable == "":
				read[db.GroupDatabaseID] = true
			}
		}
	}
	for _, db := range closed {
		db.Skipped = read[db.GroupDatabaseID]
	}
}
