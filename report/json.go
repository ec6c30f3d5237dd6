package report

import (
	"bytes"
	"fmt"

	"replcheck/internal/textfile"
)

const schemaVersion = 1

func writeJSON(out *bytes.Buffer, r *Report, _ Style) error { return textfile.EncodeJSON(out, r) }

// Read opens a stored JSON report.
func Read(path string) (*Report, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	if err := textfile.CheckVersion(path, text, "report", schemaVersion); err != nil {
		return nil, err
	}
	var r Report
	if err := textfile.DecodeJSON(path, text, &r); err != nil {
		return nil, err
	}
	if r.Findings == nil || r.Coverage == nil {
		return nil, fmt.Errorf("%s is not a replcheck report: write one with --format json", path)
	}
	for i, f := range r.Findings {
		if f.Fingerprint == "" || f.Check == "" || f.Severity == 0 {
			return nil, fmt.Errorf("%s: finding %d lacks its fingerprint, check or severity", path, i+1)
		}
	}
	return &r, nil
}
