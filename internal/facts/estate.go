// Package facts holds what was learned from servers, snapshots and files, as
// plain values. Its JSON form is the snapshot format.
package facts

import (
	"iter"
	"strings"
)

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

// Schemas yields every schema with its server's name, which is empty for a repo.
func (e *Estate) Schemas() iter.Seq2[string, *Schema] {
	return func(yield func(string, *Schema) bool) {
		if e.Repo != nil {
			for _, schema := range e.Repo.Schemas {
				if !yield("", schema) {
					return
				}
			}
		}
		for _, server := range e.Servers {
			for _, db := range server.Databases {
				if db.Schema != nil && !db.Skipped && !yield(server.Name, db.Schema) {
					return
				}
			}
		}
	}
}

// DatabaseName names a database anywhere in the estate.
type DatabaseName struct {
	Server   string `json:"server"`
	Database string `json:"database"`
}

func (n DatabaseName) String() string { return n.Server + "." + n.Database }
