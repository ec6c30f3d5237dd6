package collect

// readDistribution reads a distribution database into s.database.Distribution.
func readDistribution(*scope) {}
