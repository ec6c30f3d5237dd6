package tsql

// Parse parses a script.
func Parse(text string) *Script {
	all := Span{0, int32(len(text))}
	u := &Unparsed{all, Error{Reason: "no grammar for this statement"}}
	return &Script{Span: all, Source: text, Batches: []*Batch{{all, []Stmt{u}, 1}}, Unparsed: []*Unparsed{u}, Statements: 1}
}

// ParseExpr parses one expression or predicate.
func ParseExpr(string) (Expr, error) { return nil, &Error{Reason: "no grammar for expressions"} }

// ParseName parses a name of one to four parts.
func ParseName(string) (Name, error) { return Name{}, &Error{Reason: "no grammar for names"} }
