package facts

import "time"

// The groups on availability groups. Both are recorded on the server.
const (
	AvailabilityReplicas Kind = "availability-replicas"
	TraceFlags           Kind = "trace-flags"
)

// Availability is a database's place in an availability group.
type Availability struct {
	Group    string `json:"group"`
	Listener string `json:"listener,omitempty"`
	// Secondary is set when the scanned replica is not the primary. It then knows nothing of the others.
	Secondary bool `json:"secondary,omitempty"`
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
	// SendQueueBytes is the log that the replica has yet to receive.
	SendQueueBytes int64     `json:"send_queue_bytes,omitempty"`
	LastHardened   time.Time `json:"last_hardened,omitzero"`
	LastCommit     time.Time `json:"last_commit,omitzero"`
}
