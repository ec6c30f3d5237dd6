package diff

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"replcheck/checks"
	"replcheck/internal/facts"
	"replcheck/report"
)

// sight is what the newer run looked at.
type sight struct {
	older, newer *report.Report
	passes       map[passKey]*pass
}

type passKey struct{ check, scope string }

// pass is how one check fared in one scope.
type pass struct {
	ran bool
	// blind says why nothing that is missing from this scope can be called resolved.
	blind string
	// gaps gives the reason for each object, in lower case, that was left out.
	gaps map[string]string
}

func keyOf(check, scope string) passKey { return passKey{check, strings.ToLower(scope)} }

func newSight(older, newer *report.Report) *sight {
	type gapKey struct {
		passKey
		object string
	}
	standing := map[gapKey]bool{}
	for _, c := range older.Coverage {
		standing[gapKey{keyOf(c.Check, c.Scope), c.Object}] = c.Gap()
	}
	s := &sight{older: older, newer: newer, passes: map[passKey]*pass{}}
	for _, c := range newer.Coverage {
		key := keyOf(c.Check, c.Scope)
		p := cmp.Or(s.passes[key], &pass{gaps: map[string]string{}})
		s.passes[key] = p
		switch {
		case !c.Gap():
			p.ran = p.ran || c.Status == checks.Checked
		case c.Object == "":
			p.blind = c.Reason
		case c.Status == checks.NotChecked && !standing[gapKey{key, c.Object}]:
			// The fault may have moved into what can no longer be read, or depend on it.
			p.blind = c.Object + ": " + c.Reason
		default:
			p.gaps[strings.ToLower(c.Object)] = c.Object + ": " + c.Reason
		}
	}
	return s
}

// missed says why the newer run would not have seen a finding, or nothing if it would have.
func (s *sight) missed(f checks.Finding) string {
	scope := f.Object.Scope()
	p := s.passes[keyOf(f.Check, scope)]
	if server := s.passes[keyOf(f.Check, f.Object.Server)]; p == nil && server != nil && (server.ran || server.blind != "") {
		p = server // a check of the whole server, or a server that did not answer
	}
	switch {
	case p == nil:
		return f.Check + " did not run on " + scope
	case p.blind != "":
		return p.blind
	case f.Object.Kind == string(facts.Statement):
		return "a statement that has left the plan cache may still be in the application"
	}
	for _, name := range namesIn(f) {
		if reason, gap := p.gaps[strings.ToLower(name)]; gap {
			return reason
		}
	}
	if at := f.Location; at != nil && at.File != "" && !linted(s.newer.Inputs, s.older.Inputs.FromRoot(at.File)) {
		return at.File + " is outside the paths that were linted"
	}
	return ""
}

// namesIn lists the objects that a finding rests on.
func namesIn(f checks.Finding) []string {
	names := []string{f.Object.Name}
	if f.Location != nil {
		names = append(names, f.Location.File, f.Location.In)
	}
	for _, item := range f.Evidence {
		var one string
		var several []string
		if json.Unmarshal(item.Value, &one) == nil {
			names = append(names, one)
		} else if json.Unmarshal(item.Value, &several) == nil {
			names = append(names, several...)
		}
	}
	return names
}

// linted reports whether a file would have been read, had it existed.
func linted(inputs *report.Inputs, file string) bool {
	if inputs == nil {
		return true
	}
	covers := func(pattern string) bool {
		for at := file; ; at = path.Dir(at) {
			if match, _ := doublestar.Match(strings.ToLower(pattern), strings.ToLower(at)); match || at == pattern {
				return true
			}
			if at == path.Dir(at) || path.Base(at) == ".." {
				return false
			}
		}
	}
	return slices.ContainsFunc(inputs.Paths, covers) && !slices.ContainsFunc(inputs.Excluded, covers)
}
