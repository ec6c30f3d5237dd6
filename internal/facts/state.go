package facts

// ServerState is what the dynamic management views show of a server.
type ServerState struct{}

// DatabaseState is a database's log, open transactions and part in replication.
type DatabaseState struct{}
