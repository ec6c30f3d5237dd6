package policy

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"replcheck/checks"
	"replcheck/internal/textfile"
)

const (
	baselineVersion = 1
	byBaseline      = "baseline"
)

// Baseline is the findings that a team had when it adopted the gate.
type Baseline struct {
	SchemaVersion int     `json:"schema_version"`
	Accepted      []Known `json:"accepted"`
}

// Known is one finding of a baseline. Only its fingerprint and severity are
// compared; the rest is for whoever reviews the file. It has no line, so that it stays still.
type Known struct {
	Check       string          `json:"check"`
	Object      checks.Object   `json:"object"`
	Concerns    []string        `json:"concerns,omitempty"`
	Severity    checks.Severity `json:"severity"`
	Fingerprint string          `json:"fingerprint"`
}

// NewBaseline records the findings that nothing else suppresses, and marks them as accepted.
func NewBaseline(findings []checks.Finding) *Baseline {
	b := &Baseline{SchemaVersion: baselineVersion, Accepted: []Known{}}
	for _, f := range findings {
		if f.Suppression == nil {
			b.Accepted = append(b.Accepted, Known{f.Check, f.Object, f.Key, f.Severity, f.Fingerprint})
		}
	}
	slices.SortFunc(b.Accepted, func(x, y Known) int {
		return cmp.Or(cmp.Compare(x.Check, y.Check), cmp.Compare(x.Object.Place(), y.Object.Place()),
			cmp.Compare(x.Object.Name, y.Object.Name), cmp.Compare(x.Fingerprint, y.Fingerprint))
	})
	b.accept(findings)
	return b
}

// ReadBaseline opens a baseline file.
func ReadBaseline(path string) (*Baseline, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	if err := textfile.CheckVersion(path, text, "baseline", baselineVersion); err != nil {
		return nil, err
	}
	var b Baseline
	if err := textfile.DecodeJSON(path, text, &b); err != nil {
		return nil, err
	}
	if b.Accepted == nil {
		return nil, fmt.Errorf("%s is not a replcheck baseline: write one with --write-baseline", path)
	}
	return &b, nil
}

// Write replaces the file at path.
func (b *Baseline) Write(path string) error {
	var out bytes.Buffer
	if err := textfile.EncodeJSON(&out, b); err != nil {
		return err
	}
	return textfile.WriteAtomic(path, out.Bytes(), textfile.Shared)
}

// accept suppresses the known findings, unless one has grown more severe.
func (b *Baseline) accept(findings []checks.Finding) {
	if b == nil {
		return
	}
	known := map[string]checks.Severity{}
	for _, k := range b.Accepted {
		known[k.Fingerprint] = cmp.Or(k.Severity, checks.Critical)
	}
	for i := range findings {
		if f := &findings[i]; f.Suppression == nil && f.Severity <= known[f.Fingerprint] {
			f.Suppression = &checks.Suppression{By: byBaseline}
		}
	}
}

// Stale counts the entries whose check ran in their scope and no longer finds them.
func (b *Baseline) Stale(result checks.Result) int {
	if b == nil {
		return 0
	}
	found := map[string]bool{}
	for _, f := range result.Findings {
		found[f.Fingerprint] = true
	}
	type pass struct{ check, scope string }
	ran := map[pass]bool{}
	for _, c := range result.Coverage {
		if c.Status == checks.Checked {
			ran[pass{c.Check, c.Scope}] = true
		}
	}
	stale := 0
	for _, k := range b.Accepted {
		if !found[k.Fingerprint] && ran[pass{k.Check, k.Object.Scope()}] {
			stale++
		}
	}
	return stale
}
