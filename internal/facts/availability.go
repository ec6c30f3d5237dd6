package facts

import (
	"slices"
	"strings"
	"time"
)

// The groups on availability groups. Both are recorded on the server.
const (
	AvailabilityReplicas Kind = "availability_replicas"
	TraceFlags           Kind = "trace_flags"
)

// Availability is a database's place in an availability group.
type Availability struct {
	Group string `json:"group"`
	// Listener is the listener's name, with its port if that is not 1433.
	Listener string `json:"listener,omitempty"`
	// Secondary is set when the scanned replica is not the primary. It then knows nothing of the others.
	Secondary bool `json:"secondary,omitempty"`
	// Suspended is set when data movement was suspended on the scanned replica. On a primary that stops all the others.
	Suspended bool `json:"suspended,omitempty"`
	// LastCommit is the newest commit on the scanned replica.
	LastCommit time.Time `json:"last_commit,omitzero"`
	// Replicas are the other replicas.
	Replicas []Replica `json:"replicas,omitempty"`
}

// Replica is one secondary's copy of a database, as the primary sees it.
type Replica struct {
	Server       string `json:"server"`
	Synchronous  bool   `json:"synchronous,omitempty"`
	Disconnected bool   `json:"disconnected,omitempty"`
	Suspended    bool   `json:"suspended,omitempty"`
	// State is synchronization_state_desc, such as NOT SYNCHRONIZING.
	State         string `json:"state"`
	SuspendReason string `json:"suspend_reason,omitempty"`
	// SendQueueBytes is the log that the replica has yet to receive. It is nil while it is unreachable.
	SendQueueBytes *int64    `json:"send_queue_bytes,omitempty"`
	LastHardened   time.Time `json:"last_hardened,omitzero"`
	LastCommit     time.Time `json:"last_commit,omitzero"`
}

// OnSecondary reports whether this copy of the database is a secondary in an availability group.
func (db *Database) OnSecondary() bool {
	return db.IsSecondary || db.Availability != nil && db.Availability.Secondary
}

// NamesOf lists the names that replication may know a database by, its own first.
// In an availability group it keeps the name of the replica that first published it.
func (s *Server) NamesOf(db *Database) []DatabaseName {
	names := []DatabaseName{s.NameOf(db)}
	if db.Availability != nil {
		for _, replica := range db.Availability.Replicas {
			names = append(names, DatabaseName{Server: replica.Server, Database: db.Name})
		}
	}
	return names
}

// KnownAs reports whether replication means this database by name.
func (s *Server) KnownAs(db *Database, name DatabaseName) bool {
	return strings.EqualFold(name.Database, db.Name) &&
		slices.ContainsFunc(s.NamesOf(db), func(own DatabaseName) bool { return strings.EqualFold(own.Server, name.Server) })
}

// PrimaryOf finds the scanned server that has the primary of a secondary database. It is nil for any other database.
func (e *Estate) PrimaryOf(secondary *Database) *Server {
	if !secondary.IsSecondary || secondary.GroupDatabaseID == "" {
		return nil
	}
	for _, server := range e.Servers {
		for _, db := range server.Databases {
			if !db.IsSecondary && !db.Skipped && db.GroupDatabaseID == secondary.GroupDatabaseID {
				return server
			}
		}
	}
	return nil
}
