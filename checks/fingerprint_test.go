package checks

import "testing"

func pull() Finding {
	return Finding{
		Check: "dbts-watermark", Severity: Critical, Title: "a title",
		Object:   Object{Server: "PUB1", Database: "Sales", Kind: "procedure", Name: "dbo.Pull"},
		Key:      []string{"dbo.Orders", "Ver"},
		Location: &Location{File: "a.sql", Line: 3},
	}
}

func fingerprintOf(f Finding) string {
	findings := []Finding{f}
	Identify(findings)
	return findings[0].Fingerprint
}

// Baselines and tickets store fingerprints, so the recipe can never change.
func TestTheFingerprintIsFrozen(t *testing.T) {
	if got := fingerprintOf(pull()); got != "c6895aade826eb70" {
		t.Errorf("got %s", got)
	}
}

func TestWhatAFingerprintDependsOn(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*Finding)
		same   bool
	}{
		"place":       {func(f *Finding) { f.Location = &Location{File: "b.sql", Line: 90} }, true},
		"wording":     {func(f *Finding) { f.Title, f.Severity = "other", Note }, true},
		"letter case": {func(f *Finding) { f.Object.Name = "DBO.PULL" }, true},
		"check":       {func(f *Finding) { f.Check = "rowversion-bounds" }, false},
		"server":      {func(f *Finding) { f.Object.Server = "PUB2" }, false},
		"column":      {func(f *Finding) { f.Key = []string{"dbo.Orders", "Rv"} }, false},
	} {
		changed := pull()
		c.change(&changed)
		if same := fingerprintOf(changed) == fingerprintOf(pull()); same != c.same {
			t.Errorf("%s: same is %v", name, same)
		}
	}
}

func TestASuppressedTwinDoesNotTakeAKnownFingerprint(t *testing.T) {
	above := pull()
	above.Location, above.Suppression = &Location{File: "a.sql", Line: 1}, &Suppression{By: "comment"}
	findings := []Finding{above, pull()}
	Identify(findings)
	for _, f := range findings {
		if known := f.Fingerprint == fingerprintOf(pull()); known != (f.Suppression == nil) {
			t.Errorf("line %d has fingerprint %s", f.Location.Line, f.Fingerprint)
		}
	}
}

func TestATwinInALaterMigrationIsTheNewOne(t *testing.T) {
	known, later := pull(), pull()
	known.Location, later.Location = &Location{File: "V2__a.sql"}, &Location{File: "V10__a.sql"}
	findings := []Finding{later, known}
	Identify(findings)
	for _, f := range findings {
		if old := f.Fingerprint == fingerprintOf(pull()); old != (f.Location == known.Location) {
			t.Errorf("%s has fingerprint %s", f.Location.File, f.Fingerprint)
		}
	}
}
