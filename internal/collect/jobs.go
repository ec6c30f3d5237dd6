package collect

// readServerAgent reads msdb into s.server.ServerAgent.
func readServerAgent(*scope) {}
