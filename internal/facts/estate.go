// Package facts holds what was learned from servers, snapshots and files, as
// plain values. Its JSON form is the snapshot format.
package facts

import "strings"

// Estate is everything one run looks at: servers, or the databases of a schema repo.
type Estate struct {
	Servers []*Server `json:"servers"`
	Repo    *Repo     `json:"-"`
}

// Server finds a server by its own name. Replication compares server names without case.
func (e *Estate) Server(name string) *Server {
	for _, server := range e.Servers {
		if strings.EqualFold(server.Name, name) {
			return server
		}
	}
	return nil
}

// DatabaseName names a database anywhere in the estate.
type DatabaseName struct {
	Server   string `json:"server"`
	Database string `json:"database"`
}

func (n DatabaseName) String() string { return n.Server + "." + n.Database }
