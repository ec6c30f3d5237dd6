package agent

import (
	"cmp"
	"fmt"
	"slices"

	"replcheck/checks"
	"replcheck/internal/facts"
	"replcheck/internal/replication"
)

// secondaryErrors are what a publisher answers once its database has failed over.
var secondaryErrors = []int64{976, 978, 3906}

// whyClosed is the fix for a database that an agent cannot open, if the scan shows why. Otherwise it is empty.
func whyClosed(a *replication.Agent, failure *replication.Failure) string {
	copies := a.Distributor.Copies(cmp.Or(a.Subscriber, a.Publisher))
	if len(copies) == 1 && copies[0].Database.State != "" {
		return fmt.Sprintf("%s is %s. Find out why, and bring it back into use.", copies[0].Name(), copies[0].Database.State)
	}
	if len(a.Writes()) == 0 && slices.Contains(secondaryErrors, failure.Number()) && a.Distributor.RedirectOf(a.Publisher) == "" {
		return fmt.Sprintf("If %s has failed over, point its agents at the listener with sp_redirect_publisher in %s. If not, make it writable again.",
			a.Publisher, a.Distributor.Name)
	}
	return ""
}

// rivalCapture finds the published database if it also has a capture job, which only one of the two can read.
func rivalCapture(a *replication.Agent) *replication.Copy {
	for _, scanned := range a.Distributor.Copies(a.Publisher) {
		if db := scanned.Database; a.Kind == facts.LogReaderAgent && !db.OnSecondary() && db.Capture != nil && db.Capture.Job != nil {
			return &scanned
		}
	}
	return nil
}

func dropCapture(published replication.Copy) checks.Fix {
	return checks.Fix{
		Summary: fmt.Sprintf("Stop and drop the capture job %s. In a published database the Log Reader fills the change tables too.", published.Database.Capture.Job.Name),
		SQL: checks.In(published.Name(),
			"EXEC sys.sp_cdc_stop_job @job_type = N'capture';", "EXEC sys.sp_cdc_drop_job @job_type = N'capture';"),
		Caution: "Validate the subscribers afterwards: changes that the capture job read first may not have reached them.",
	}
}
