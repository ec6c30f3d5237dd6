package rowversion

import (
	"slices"
	"strings"

	"replcheck/internal/facts"
	"replcheck/internal/flow"
	"replcheck/internal/tsql"
)

// Mark is one possible source of a bound: @@DBTS, MIN_ACTIVE_ROWVERSION(), a version
// read from a row, or a parameter. Its Number is all that was added on the way.
type Mark struct {
	flow.Term
	// Trace is the run in which the value is taken.
	Trace *flow.Trace
	// Route says where it is saved or handed out before a pull gets it.
	Route []string
	// Implied is set if the pull returns its rows' versions and nothing else that the client could resume from.
	Implied bool

	guessed bool    // it comes from another module, by way of the client
	caps    []Bound // the upper bounds under which a row's version was read
}

// Site is where the value is taken.
func (m Mark) Site() flow.Site {
	if m.Origin != nil {
		return m.Origin.At
	}
	return m.Access.At
}

// Step is the statement that takes the value.
func (m Mark) Step() *flow.Step {
	if m.Origin != nil {
		return m.Origin.Step
	}
	return m.Access.Step
}

func (m Mark) isCounter() bool { return m.Kind == flow.DBTS || m.Kind == flow.MinActive }

// countsUncommitted reports whether the mark is @@DBTS with nothing to hold it back.
func (m Mark) countsUncommitted() bool { return m.Kind == flow.DBTS && !m.Capped }

func (m Mark) waitsForWriters() bool {
	return m.Kind == flow.MinActive || m.Capped || slices.ContainsFunc(m.caps, func(b Bound) bool {
		return slices.ContainsFunc(b.Marks, Mark.waitsForWriters)
	})
}

func (m Mark) sameSource(other Mark) bool {
	return m.Kind == other.Kind && m.Origin == other.Origin && m.Access == other.Access && m.Name == other.Name
}

// deriver holds what Find knows of the whole program.
type deriver struct {
	program *flow.Program
	saves   map[cell][]save
	// updated are the columns that change, such as the state of a load, and so are no feed's key.
	updated map[cell]bool
	// called are the modules that another stored module runs, so that their arguments are known.
	called map[*facts.Module]bool
	// readers are the traces whose pulls start from each column.
	readers map[cell]map[*flow.Trace]bool
	// anchors are what the client can get from modules that do not pull.
	anchors []handout
	budget  int
}

// cell is a column that may hold saved marks.
type cell struct{ table, column string }

func cellOf(access *flow.Access, column string) cell {
	return cell{strings.ToLower(access.Name), strings.ToLower(column)}
}

// save is a write of a value that may be a mark.
type save struct {
	trace *flow.Trace
	write *flow.Write
	flow.Output
}

func (s save) route() string {
	return "saved in " + s.write.Access.Name + "." + s.Name + " by " + flow.ModuleName(s.write.Access.At.Module())
}

func (d *deriver) index() {
	d.saves, d.called = map[cell][]save{}, map[*facts.Module]bool{}
	d.updated = map[cell]bool{}
	for _, trace := range d.program.Traces {
		for _, step := range trace.Steps {
			for _, write := range step.Writes {
				if write.Action == tsql.ActionUpdate && write.Access.Kind != flow.Temporary {
					for _, set := range write.Sets {
						d.updated[cellOf(write.Access, set.Name)] = true
					}
				}
			}
		}
		for _, module := range trace.Calls {
			d.called[module] = d.called[module] || trace.Module.Name.Schema != ""
		}
		eachSave(trace, func(s save) {
			key := cellOf(s.write.Access, s.Name)
			d.saves[key] = append(d.saves[key], s)
		})
	}
}

func eachSave(trace *flow.Trace, visit func(save)) {
	for _, step := range trace.Steps {
		for _, write := range step.Writes {
			if write.NoRows || write.Access.Kind != flow.Defined && write.Access.Kind != flow.Undefined {
				continue
			}
			for _, set := range write.Sets {
				if slices.ContainsFunc(set.Value.Terms(), isTraced) {
					visit(save{trace, write, set})
				}
			}
		}
	}
}

func isTraced(term flow.Term) bool { return term.Kind != flow.Number && term.Kind != flow.Text }

// maxHops is how many saved values are followed from one bound.
const maxHops = 256

// resolve follows a value of a pull's trace, or of another, back through the tables in which marks are saved.
func (d *deriver) resolve(pull *Pull, trace *flow.Trace, value flow.Value) []Mark {
	d.budget = maxHops
	return d.follow(pull, trace, value, nil)
}

// follow leaves out the accesses in path, through which the value has already come.
func (d *deriver) follow(pull *Pull, trace *flow.Trace, value flow.Value, path []*flow.Access) []Mark {
	var marks []Mark
	for _, term := range value.Terms() {
		switch {
		case term.Kind == flow.DBTS, term.Kind == flow.MinActive, term.Kind == flow.Parameter:
			marks = append(marks, Mark{Term: term, Trace: trace})
		case term.Kind != flow.Column:
		case isVersion(term) || pull != nil && pull.reads(term):
			marks = append(marks, Mark{Term: term, Trace: trace, caps: d.capsOf(pull, trace, term, path)})
		case !slices.Contains(path, term.Access):
			marks = append(marks, d.saved(pull, trace, term, append(slices.Clip(path), term.Access))...)
		}
	}
	return marks
}

// reads reports whether a term is the pulled column itself.
func (p *Pull) reads(term flow.Term) bool {
	return term.Access.SameTable(p.Access) && strings.EqualFold(term.Name, p.Column)
}

// capsOf lists the upper bounds on a version that was read, at its table or in a temporary copy.
func (d *deriver) capsOf(pull *Pull, trace *flow.Trace, version flow.Term, path []*flow.Access) []Bound {
	if d.budget--; d.budget < 0 || slices.Contains(path, version.Access) {
		return nil
	}
	uppers := uppersOf(version.Access, version.Name, 0)
	if version.Via != nil {
		for _, p := range version.Via.Predicates {
			if (p.Op == tsql.OpLt || p.Op == tsql.OpLe) && slices.ContainsFunc(p.Operands[0].Value.Terms(), func(t flow.Term) bool { return t.Origin != nil }) {
				uppers = append(uppers, p)
			}
		}
	}
	caps := make([]Bound, len(uppers))
	for i, upper := range uppers {
		caps[i] = Bound{upper, d.follow(pull, trace, upper.Operands[0].Value, append(slices.Clip(path), version.Access))}
	}
	return caps
}

// saved lists what a read of an ordinary column may get.
func (d *deriver) saved(pull *Pull, trace *flow.Trace, read flow.Term, path []*flow.Access) []Mark {
	key := cellOf(read.Access, read.Name)
	ownsMark := slices.ContainsFunc(d.saves[key], func(s save) bool { return s.trace == trace && !d.missesRow(s, read.Access) })
	var marks []Mark
	for _, s := range d.saves[key] {
		// Feeds that share a table each save their own mark.
		if s.trace != trace && ownsMark && d.readers[key][s.trace] || d.missesRow(s, read.Access) {
			continue
		}
		if d.budget--; d.budget < 0 {
			break
		}
		for _, mark := range d.follow(pull, s.trace, s.Value, path) {
			if mark.Kind == flow.Parameter && s.trace != trace && d.called[s.trace.Module] {
				continue
			}
			mark.Number += read.Number
			mark.Inexact, mark.Capped = mark.Inexact || read.Inexact, mark.Capped || read.Capped
			mark.Route = append(slices.Clip(mark.Route), s.route())
			marks = append(marks, mark)
		}
	}
	return marks
}

// missesRow reports whether a save is provably to another row than the one read: that of another feed.
func (d *deriver) missesRow(s save, read *flow.Access) bool {
	for _, key := range read.Predicates {
		if key.Op != tsql.OpEq || len(key.Operands) != 1 {
			continue
		}
		wanted := key.Operands[0].Value
		value, set := s.write.Set(key.Column)
		if set && s.write.Action == tsql.ActionInsert && value.Differs(wanted) && !d.updated[cellOf(read, key.Column)] {
			return true
		}
		if !set && slices.ContainsFunc(s.write.Access.Predicates, func(p flow.Predicate) bool {
			return p.Op == tsql.OpEq && len(p.Operands) == 1 && strings.EqualFold(p.Column, key.Column) && p.Operands[0].Value.Differs(wanted)
		}) {
			return true
		}
	}
	return false
}
