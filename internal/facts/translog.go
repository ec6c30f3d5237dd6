package facts

import "time"

// The groups that say what holds a transaction log.
const (
	LogSpace         Kind = "log-space"
	CaptureJobs      Kind = "cdc-jobs" // recorded on the server
	CaptureProgress  Kind = "cdc-progress"
	OpenTransactions Kind = "open-transactions" // recorded on the server
	RowversionGap    Kind = "rowversion-gap"
)

// Log is the space in a database's transaction log.
type Log struct {
	Bytes       int64   `json:"bytes"`
	UsedPercent float64 `json:"used_percent"`
	// CanGrow is set if any log file has autogrowth on and is below its maximum size.
	CanGrow bool `json:"can_grow"`
}

// UsedBytes is the part of the log that cannot be reused yet.
func (l *Log) UsedBytes() int64 { return int64(float64(l.Bytes) * l.UsedPercent / 100) }

// Capture is the state of change data capture in one database.
type Capture struct {
	Tables int64 `json:"tables"`
	// Job is nil if msdb has no capture job for the database.
	Job *CaptureJob `json:"job,omitempty"`
	// Reached is the commit time of the newest transaction captured. While nothing
	// changes, a running capture moves it on about every five minutes.
	Reached time.Time `json:"reached,omitzero"`
}

// CaptureJob is the job that reads the log for change data capture.
type CaptureJob struct {
	JobID      string `json:"job_id"`
	Continuous bool   `json:"continuous"`
}

// OpenTransaction is a transaction that has written to a database and not yet ended.
type OpenTransaction struct {
	// Session is 0 for a distributed transaction that has lost its connection.
	Session    int64     `json:"session,omitempty"`
	FirstWrite time.Time `json:"first_write"`
	LogBytes   int64     `json:"log_bytes"`
	Login      string    `json:"login,omitempty"`
	Host       string    `json:"host,omitempty"`
	Program    string    `json:"program,omitempty"`
	// IdleSince is zero while the session is running a request.
	IdleSince   time.Time `json:"idle_since,omitzero"`
	RollingBack bool      `json:"rolling_back,omitempty"`
}

// Rowversion is a database's version counter. It is read only while a transaction is open there.
type Rowversion struct {
	Last      int64 `json:"last"`       // @@DBTS
	MinActive int64 `json:"min_active"` // MIN_ACTIVE_ROWVERSION()
}

// Held counts the versions that a pull may not read yet. With none active, MinActive is Last + 1.
func (r *Rowversion) Held() int64 { return max(r.Last+1-r.MinActive, 0) }
