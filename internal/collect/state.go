package collect

// readServerState reads the server-wide views into s.server.ServerState.
func readServerState(*scope) {}

// readDatabaseState reads a user or distribution database into s.database.DatabaseState.
func readDatabaseState(*scope) {}
