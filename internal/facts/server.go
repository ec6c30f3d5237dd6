package facts

import "time"

// Server is one SQL Server instance.
type Server struct {
	// Name is the server's own name, or the address that was dialled if it never answered.
	Name string `json:"name"`
	// Unreachable says why nothing could be read.
	Unreachable string `json:"unreachable,omitempty"`
	// Now is the server's clock. Every other time of this server is in the same zone.
	Now time.Time `json:"now"`
	// Distributor is the distributor that this server publishes through, if it has one.
	Distributor *DistributorLink `json:"distributor,omitempty"`
	Databases   []*Database      `json:"databases,omitempty"`
	Reads       Reads            `json:"reads,omitempty"`

	ServerAgent
	ServerState
}

// DistributorLink is the sys.servers row that leads a publisher to its distributor.
type DistributorLink struct {
	DataSource string `json:"data_source"`
}

// Database is one database of a server.
type Database struct {
	Name string `json:"name"`
	// Unreadable says why the database could not be entered.
	Unreadable string `json:"unreadable,omitempty"`
	// Skipped is set when the user named other databases.
	Skipped bool `json:"skipped,omitempty"`

	IsDistributor    bool `json:"is_distributor,omitempty"`
	IsPublished      bool `json:"is_published,omitempty"`
	IsMergePublished bool `json:"is_merge_published,omitempty"`

	Distribution *Distribution `json:"distribution,omitempty"`
	Schema       *Schema       `json:"schema,omitempty"`
	Reads        Reads         `json:"reads,omitempty"`

	DatabaseState
}

// Databases is the list of a server's databases, which everything else hangs on.
const Databases Kind = "databases"

// Outcome says how a group was read, looking in the database (which may be nil) and then on its server.
func (s *Server) Outcome(db *Database, kind Kind) Read {
	if db != nil {
		if read, ok := db.Reads[kind]; ok {
			return read
		}
	}
	if read, ok := s.Reads[kind]; ok {
		return read
	}
	if db != nil && db.Unreadable != "" {
		return Read{Status: Failed, Reason: db.Unreadable}
	}
	return Read{Status: Failed, Reason: string(kind) + " was not collected"}
}
