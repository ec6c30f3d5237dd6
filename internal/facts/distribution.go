package facts

// Distribution is the content of one distribution database.
type Distribution struct{}

// Publishers lists the published databases that this distribution database serves.
func (d *Distribution) Publishers() []DatabaseName { return nil }

// Subscribers lists the databases that its agents deliver to.
func (d *Distribution) Subscribers() []DatabaseName { return nil }
