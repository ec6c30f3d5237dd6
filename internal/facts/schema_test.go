package facts

import "testing"

func TestLookupPrefersTheExactCase(t *testing.T) {
	lower, upper := &Table{Name: ObjectName{"dbo", "job"}}, &Table{Name: ObjectName{"dbo", "Job"}}
	s := &Schema{Tables: []*Table{lower, upper}}
	for name, want := range map[string]*Table{"job": lower, "Job": upper, "JOB": lower, "jobs": nil} {
		if got := s.Table(ObjectName{"dbo", name}); got != want {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestLiveModulesReportWhatDidNotParse(t *testing.T) {
	s := &Schema{Modules: []*Module{
		{Name: ObjectName{"dbo", "p"}, Kind: Procedure, Text: "-- why\nCREATE PROC p AS\nSELECT FROM;\nRETURN"},
		{Name: ObjectName{Name: "cut"}, Kind: Statement, Text: "SELECT a FROM"},
	}}
	_, unparsed := s.Parsed()
	if len(unparsed) != 1 || unparsed[0].Module != "dbo.p" || unparsed[0].Line != 3 {
		t.Errorf("got %+v, want one statement on line 3 of dbo.p", unparsed)
	}
	if body := s.Modules[0].Body(); len(body) != 2 {
		t.Errorf("the body has %d statements, want 2", len(body))
	}
}
