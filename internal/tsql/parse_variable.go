package tsql

func (p *parser) declare() Stmt {
	start := p.tok.start
	p.want(kDeclare)
	if !p.at(tVariable) {
		return p.cursorDefinition(p.ident(), start)
	}
	vars := commaList(p, p.varDecl)
	return &Declare{p.from(start), vars}
}

// varDecl parses a variable or a parameter.
func (p *parser) varDecl() *VarDecl {
	start := p.tok.start
	v := &VarDecl{Name: p.variable()}
	p.accept(kAs)
	if p.accept(kTable) {
		v.Table = p.tableDef()
	} else {
		v.Type = p.dataType()
		p.nullability()
		if p.accept(tEquals) {
			v.Value = p.scalar()
		}
		v.Output = p.acceptAny("OUT", "OUTPUT")
		v.ReadOnly = p.acceptWord("READONLY")
	}
	v.Span = p.from(start)
	return v
}

// cursorDefinition parses [options] CURSOR [options] FOR query.
func (p *parser) cursorDefinition(name string, start int32) *DeclareCursor {
	s := &DeclareCursor{Name: name}
	options := func() {
		for p.at(tWord) && !p.is("CURSOR") {
			s.Options = append(s.Options, Option{Span: p.tokenSpan(), Name: p.keyword()})
		}
	}
	options()
	p.wantWord("CURSOR")
	options()
	p.want(kFor)
	s.Query = p.query()
	s.Span = p.from(start)
	return s
}

func (p *parser) cursorName() string {
	if p.is("GLOBAL") {
		if ahead := p.peek(); ahead.atName() {
			p.next()
		}
	}
	return p.identOrVariable()
}

var cursorVerbs = [...]CursorVerb{kOpen: OpenCursor, kFetch: FetchCursor, kClose: CloseCursor, kDeallocate: DeallocateCursor}

func (p *parser) cursorOp() Stmt {
	start := p.tok.start
	if ahead := p.peek(); ahead.at(kAll) || ahead.atPhrase("MASTER", "KEY") || ahead.atPhrase("SYMMETRIC", "KEY") {
		return p.passed()
	}
	s := &CursorOp{Verb: cursorVerbs[p.tok.kind]}
	p.next()
	if s.Verb == FetchCursor {
		if p.acceptAny("ABSOLUTE", "RELATIVE") {
			p.factor()
		} else if p.isAny("NEXT", "PRIOR", "FIRST", "LAST") && p.nextIs(kFrom) {
			p.next()
		}
		p.accept(kFrom)
	}
	s.Cursor = p.cursorName()
	if s.Verb == FetchCursor && p.accept(kInto) {
		s.Into = commaList(p, p.variable)
	}
	s.Span = p.from(start)
	return s
}

func (p *parser) set() Stmt {
	start := p.tok.start
	p.want(kSet)
	switch {
	case p.at(tVariable):
		return p.setVariable(start)
	case p.acceptAny("TRANSACTION", "TRAN"):
		p.wantWord("ISOLATION")
		p.wantWord("LEVEL")
		level := p.isolationLevel()
		return &SetIsolation{p.from(start), level}
	}
	return p.setOption(start)
}

func (p *parser) setVariable(start int32) Stmt {
	span, name := p.tokenSpan(), p.take()
	if p.accept(tDot) || p.accept(tScope) {
		// A method call or an assignment to a property changes part of the value.
		member := p.member(&Variable{span, name})
		if p.at(tEquals) || p.at(tAssign) {
			p.next()
			member.Args = append(member.Args, p.scalar())
			member.End = p.prevEnd
		}
		return &SetVariable{Span: p.from(start), Name: name, Value: member}
	}
	op := p.assignmentOp()
	if p.is("CURSOR") {
		return p.cursorDefinition(name, start)
	}
	value := p.scalar()
	return &SetVariable{p.from(start), name, op, value}
}

func (p *parser) isolationLevel() Isolation {
	switch {
	case p.acceptPhrase("READ", "UNCOMMITTED"):
		return ReadUncommitted
	case p.acceptPhrase("REPEATABLE", "READ"):
		return RepeatableRead
	case p.acceptWord("SNAPSHOT"):
		return Snapshot
	case p.acceptWord("SERIALIZABLE"):
		return Serializable
	case !p.acceptPhrase("READ", "COMMITTED"):
		p.expected("an isolation level")
	}
	return ReadCommitted
}

var (
	// valueSettings take a value after SET, and switchSettings ON or OFF.
	valueSettings = newWordSet(`CONTEXT_INFO DATEFIRST DATEFORMAT DEADLOCK_PRIORITY ERRLVL FIPS_FLAGGER LANGUAGE
		LOCK_TIMEOUT QUERY_GOVERNOR_COST_LIMIT ROWCOUNT TEXTSIZE`)
	switchSettings = newWordSet(`ANSI_DEFAULTS ANSI_NULL_DFLT_OFF ANSI_NULL_DFLT_ON ANSI_NULLS ANSI_PADDING
		ANSI_WARNINGS ARITHABORT ARITHIGNORE CONCAT_NULL_YIELDS_NULL CURSOR_CLOSE_ON_COMMIT DISABLE_DEF_CNST_CHK
		FMTONLY FORCEPLAN IDENTITY_INSERT IMPLICIT_TRANSACTIONS NO_BROWSETABLE NOCOUNT NOEXEC NUMERIC_ROUNDABORT
		OFFSETS PARSEONLY QUOTED_IDENTIFIER RECOMMENDATIONS REMOTE_PROC_TRANSACTIONS RESULT_SET_CACHING SHOWPLAN_ALL
		SHOWPLAN_TEXT SHOWPLAN_XML STATISTICS XACT_ABORT`)
)

func (p *parser) setOption(start int32) *SetOption {
	if !p.at(tWord) {
		p.expected("a variable or a setting")
	}
	name := p.keyword()
	s := &SetOption{Names: []string{name}}
	if valueSettings[name] {
		s.Value = p.constant()
		for p.accept(tComma) { // SET DATEFIRST 1, DATEFORMAT dmy
			s.Names = append(s.Names, p.keyword())
			p.constant()
		}
		s.Span = p.from(start)
		return s
	}
	switch name {
	case "IDENTITY_INSERT":
		s.Table = p.name()
	case "STATISTICS", "OFFSETS":
		s.Names = commaList(p, func() string { return name + " " + p.keyword() })
	default:
		for p.accept(tComma) {
			s.Names = append(s.Names, p.keyword())
		}
	}
	if s.On = p.accept(kOn); !s.On && !p.acceptWord("OFF") {
		p.expected("ON or OFF")
	}
	for _, name := range s.Names {
		// Like SQL Server, follow the setting while parsing, whether or not the statement would run.
		if name == "QUOTED_IDENTIFIER" || name == "ANSI_DEFAULTS" {
			p.quotedStrings = !s.On
		}
	}
	s.Span = p.from(start)
	return s
}
