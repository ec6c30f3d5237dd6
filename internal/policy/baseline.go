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

// Known is one finding of a baseline. It has no line, so that it stays still.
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
	for entry, f := range b.match(findings) {
		if f.Suppression == nil && f.Severity <= cmp.Or(entry.Severity, checks.Critical) {
			f.Suppression = &checks.Suppression{By: byBaseline}
		}
	}
}

// match pairs entries with findings by fingerprint. In files it then pairs what differs only in that
// one has no database, since that name comes and goes with a USE in some other file.
func (b *Baseline) match(findings []checks.Finding) map[*Known]*checks.Finding {
	unpaired := map[string]*checks.Finding{}
	for i := range findings {
		unpaired[findings[i].Fingerprint] = &findings[i]
	}
	anywhere := func(f checks.Finding) string {
		f.Object.Database = ""
		return f.Identity()
	}
	pairs, spare := map[*Known]*checks.Finding{}, map[string][]*Known{}
	for i := range b.Accepted {
		entry := &b.Accepted[i]
		if f := unpaired[entry.Fingerprint]; f != nil {
			pairs[entry] = f
			delete(unpaired, f.Fingerprint)
		} else if entry.Object.Server == "" {
			key := anywhere(checks.Finding{Check: entry.Check, Object: entry.Object, Key: entry.Concerns})
			spare[key] = append(spare[key], entry)
		}
	}
	for _, f := range findings {
		key := anywhere(f)
		i := slices.IndexFunc(spare[key], func(entry *Known) bool { return (entry.Object.Database == "") != (f.Object.Database == "") })
		if i >= 0 && unpaired[f.Fingerprint] != nil {
			pairs[spare[key][i]] = unpaired[f.Fingerprint]
			spare[key] = slices.Delete(spare[key], i, i+1)
		}
	}
	return pairs
}

// Stale counts the entries whose check ran in their scope and no longer finds them.
func (b *Baseline) Stale(result checks.Result) int {
	if b == nil {
		return 0
	}
	found := b.match(result.Findings)
	type pass struct{ check, scope string }
	ran := map[pass]bool{}
	for _, c := range result.Coverage {
		if c.Status == checks.Checked {
			ran[pass{c.Check, c.Scope}] = true
		}
	}
	stale := 0
	for i, k := range b.Accepted {
		if found[&b.Accepted[i]] == nil && ran[pass{k.Check, k.Object.Scope()}] {
			stale++
		}
	}
	return stale
}
