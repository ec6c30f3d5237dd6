package replication

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"replcheck/internal/facts"
)

// Failure is one error of an agent, with the wrappers around it taken off.
type Failure struct {
	facts.LoggedError
	ErrorInfo
	// Numbers are all the error numbers that were logged with it, wrappers included.
	Numbers []int64
}

// Number is the real error number, or 0 if none was logged.
func (f *Failure) Number() int64 { return f.Message.Number }

// Headline completes "has failed with …".
func (f *Failure) Headline() string {
	switch {
	case f.Number() == 0:
		return "an error that it did not number"
	case f.Meaning == "":
		return fmt.Sprintf("error %d", f.Number())
	}
	return fmt.Sprintf("error %d: %s", f.Number(), f.Meaning)
}

// Failure decodes why a failed, retrying or stopped agent is in that state. Errors
// from before its present run of failures are history, and are left out.
func (a *Agent) Failure() *Failure {
	if a.Failures == nil {
		return nil
	}
	logged := slices.DeleteFunc(slices.Clone(a.Errors), func(e facts.LoggedError) bool {
		return e.Time.Before(a.Failures.First)
	})
	// Without rows in MSrepl_errors, the history comment or the job's message may still say it.
	for _, row := range a.History {
		if row.Status >= facts.RunRetrying && !row.Time.Before(a.Failures.First) {
			logged = append(logged, facts.LoggedError{Time: row.Time, Message: row.Message})
		}
	}
	if a.Job != nil {
		if run := LastFailure(a.Job); run != nil && !run.Ended().Before(a.Failures.First.Add(-time.Minute)) {
			logged = append(logged, facts.LoggedError{Time: run.Ended(), Message: run.Message})
		}
	}
	return Decode(logged)
}

// Decode picks the real error from rows that are ordered newest failure first. It returns nil for no rows.
func Decode(rows []facts.LoggedError) *Failure {
	if len(rows) == 0 {
		return nil
	}
	// The newest failure that says more than a wrapper wins, and within it the most telling row.
	telling := max(slices.IndexFunc(rows, func(row facts.LoggedError) bool { return Explain(row.Message.Number).weight > wrapper }), 0)
	together := slices.DeleteFunc(slices.Clone(rows), func(row facts.LoggedError) bool { return row.ID != rows[telling].ID })
	cause := slices.MaxFunc(together, func(a, b facts.LoggedError) int {
		return cmp.Compare(Explain(a.Message.Number).weight, Explain(b.Message.Number).weight)
	})
	f := &Failure{LoggedError: cause, ErrorInfo: Explain(cause.Message.Number)}
	for _, row := range together {
		if number := row.Message.Number; number != 0 && !slices.Contains(f.Numbers, number) {
			f.Numbers = append(f.Numbers, number)
		}
		// The command that failed is often on the wrapper's row only.
		if f.Seqno.IsZero() {
			f.Seqno, f.CommandID = row.Seqno, row.CommandID
		}
	}
	return f
}
