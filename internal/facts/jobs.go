package facts

// ServerAgent is what msdb knows: SQL Server Agent's jobs and the distributor's settings.
type ServerAgent struct{}
