package tsql

import "strconv"

// atModule reports whether the definition of a view, procedure, function or trigger starts here.
func (l *lexer) atModule() bool {
	if !l.at(kCreate) && !l.at(kAlter) {
		return false
	}
	ahead := l.peek()
	ahead.acceptPhrase("OR", "ALTER")
	return ahead.isAny("PROC", "PROCEDURE", "FUNCTION", "TRIGGER", "VIEW") || ahead.atPhrase("MATERIALIZED", "VIEW")
}

func (p *parser) module() *Module {
	start := p.tok.start
	m := &Module{}
	if p.at(kAlter) {
		m.Verb = Alter
	}
	if p.next(); p.acceptPhrase("OR", "ALTER") {
		m.Verb = CreateOrAlter
	}
	p.acceptWord("MATERIALIZED")
	m.Kind, _ = p.objectKind()
	p.next()
	m.Name = p.name()
	switch m.Kind {
	case KindView:
		p.view(m)
	case KindProcedure:
		p.procedure(m)
	case KindFunction:
		p.function(m)
	default:
		p.trigger(m)
	}
	m.Span = p.from(start)
	if len(m.Body) > 0 {
		m.End = m.Body[len(m.Body)-1].Pos().End
	}
	return m
}

// moduleOptions parses the WITH clause of a module's header, if there is one.
func (p *parser) moduleOptions() Options {
	switch {
	case !p.accept(kWith):
		return nil
	case p.at(tOpen):
		return p.parenOptions()
	}
	return commaList(p, p.bareOption)
}

func (p *parser) view(m *Module) {
	m.Columns = p.optionalColumns()
	m.Options = p.moduleOptions()
	p.want(kAs)
	m.Query = p.query()
	p.acceptPhrase("WITH", "CHECK", "OPTION")
}

// procedureNumber parses the ";n" of a numbered procedure, if there is one.
func (p *parser) procedureNumber() int {
	if !p.at(tSemicolon) || !p.nextIs(tInteger) {
		return 0
	}
	p.next()
	number, err := strconv.Atoi(p.text())
	if err != nil {
		p.expected("a procedure number")
	}
	p.next()
	return number
}

func (p *parser) procedure(m *Module) {
	m.Number = p.procedureNumber()
	m.Params = p.parameters()
	m.Options = p.moduleOptions()
	m.ForReplication = p.acceptPhrase("FOR", "REPLICATION")
	p.want(kAs)
	p.moduleBody(m)
}

func (p *parser) parameters() []*VarDecl {
	var params []*VarDecl
	inParens := p.accept(tOpen)
	if p.at(tVariable) {
		params = commaList(p, p.varDecl)
	}
	if inParens {
		p.want(tClose)
	}
	return params
}

// externalName parses the body of a CLR module, if this is one.
func (p *parser) externalName(m *Module) bool {
	if m.External = p.acceptPhrase("EXTERNAL", "NAME"); m.External {
		p.name()
	}
	return m.External
}

// moduleBody parses the statements of a procedure or trigger. They run to the
// end of the batch, even past the END of a first block. No module can hold
// another, so the next definition also ends it, in scripts that lack a GO.
func (p *parser) moduleBody(m *Module) {
	if p.externalName(m) {
		return
	}
	// SET QUOTED_IDENTIFIER in a module does not reach the session that creates it.
	outside := p.quotedStrings
	m.Body = p.statementsUntil(p.atModule)
	p.quotedStrings = outside
}

func (p *parser) function(m *Module) {
	m.Params = p.parameters()
	p.wantWord("RETURNS")
	inline := false
	switch start := p.tok.start; {
	case p.at(tVariable):
		m.ReturnsTable = p.varDecl()
	case !p.accept(kTable):
		m.Returns = p.dataType()
	case p.at(tOpen):
		table := p.tableDef()
		m.ReturnsTable = &VarDecl{Span: p.from(start), Table: table}
	default:
		inline = true
	}
	m.Options = p.moduleOptions()
	if p.accept(kOrder) {
		p.skipParens()
	}
	p.accept(kAs)
	switch {
	case p.externalName(m):
	case inline:
		p.want(kReturn)
		m.Query = p.query()
	case p.at(kBegin):
		m.Body = []Stmt{p.statement()}
	default:
		p.expected("BEGIN")
	}
}

func (p *parser) trigger(m *Module) {
	p.want(kOn)
	t := &Trigger{Table: p.triggerTarget()}
	m.Trigger, m.Options = t, p.moduleOptions()
	if t.InsteadOf = p.acceptPhrase("INSTEAD", "OF"); !t.InsteadOf && !p.acceptAny("FOR", "AFTER") {
		p.expected("FOR, AFTER or INSTEAD OF")
	}
	for more := true; more; more = p.accept(tComma) || p.at(kInsert) || p.at(kUpdate) || p.at(kDelete) {
		switch {
		case p.accept(kInsert):
			t.Actions |= ActionInsert
		case p.accept(kUpdate):
			t.Actions |= ActionUpdate
		case p.accept(kDelete):
			t.Actions |= ActionDelete
		case t.Table.IsZero() && p.at(tWord):
			t.Events = append(t.Events, p.keyword())
		default:
			p.expected("INSERT, UPDATE or DELETE")
		}
	}
	p.acceptPhrase("WITH", "APPEND")
	t.NotForReplication = p.notForReplication()
	p.want(kAs)
	if p.atBatchEnd() {
		p.expected("a statement")
	}
	p.moduleBody(m)
}

// triggerTarget parses what follows a trigger's ON. The name is zero for a database or server.
func (p *parser) triggerTarget() Name {
	if p.acceptWord("DATABASE") || p.acceptPhrase("ALL", "SERVER") {
		return Name{}
	}
	return p.name()
}
