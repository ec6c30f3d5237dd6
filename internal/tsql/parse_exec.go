package tsql

import "strings"

func (p *parser) exec() Stmt {
	start := p.tok.start
	p.want(kExec)
	if p.at(tOpen) {
		return p.execString(start)
	}
	s := &Exec{}
	if p.at(tVariable) && p.nextIs(tEquals) {
		s.Return = p.take()
		p.next()
	}
	if p.is("OPENDATASOURCE") {
		s.Proc = Name{Span: p.tokenSpan(), Server: p.take()}
		p.skipParens()
		p.want(tDot)
		rest := p.name()
		s.Proc.End, s.Proc.Database, s.Proc.Schema, s.Proc.Object = rest.End, rest.Database, rest.Schema, rest.Object
	} else {
		s.Proc = p.nameOrVariable()
	}
	return p.execArguments(s, start)
}

func (p *parser) execArguments(s *Exec, start int32) *Exec {
	p.procedureNumber()
	if p.atValue() || p.at(tOpenBrace) {
		s.Args = commaList(p, p.execArgument)
	}
	p.withOptions()
	s.Span = p.from(start)
	return s
}

// bareCall parses a procedure call with no EXEC, which may start a batch. Any
// stray word has that form, so the name or arguments must look like a call.
func (p *parser) bareCall() *Exec {
	first := p.lexer
	s := p.execArguments(&Exec{Proc: p.name()}, first.tok.start)
	name := s.Proc.Object
	likely := first.at(tQuoted) || s.Proc.Schema != "" || s.Proc.Database != "" || strings.Contains(name, "_") ||
		len(name) > len("usp") && (spells(name[:2], "SP") || spells(name[:3], "USP"))
	if !likely || isPlaceholder(name) {
		p.lexer = first
		p.expected("a statement")
	}
	return s
}

func (p *parser) execArgument() *Arg {
	start := p.tok.start
	arg := &Arg{Value: p.constant()}
	if name, ok := arg.Value.(*Variable); ok && p.accept(tEquals) {
		arg.Name, arg.Value = name.Name, p.constant()
	}
	arg.Output = p.acceptAny("OUTPUT", "OUT")
	arg.Span = p.from(start)
	return arg
}

// constant parses a literal, a variable, or a bare word that stands for a string.
func (p *parser) constant() Expr {
	switch {
	case p.atName() || p.at(kOn) || p.at(kAll):
		return p.wordLiteral()
	case p.atSign():
		return p.factor()
	case !p.atValue() && !p.at(tOpenBrace):
		p.expected("a constant or a variable")
	}
	return p.primary()
}

func (p *parser) execString(start int32) *ExecString {
	p.want(tOpen)
	s := &ExecString{SQL: p.scalar()}
	if p.accept(tComma) {
		s.Args = commaList(p, p.execArgument)
	}
	p.want(tClose)
	if p.accept(kAs) {
		p.keyword() // LOGIN or USER
		p.want(tEquals)
		p.constant()
	}
	if p.acceptWord("AT") {
		p.acceptWord("DATA_SOURCE")
		s.At = p.ident()
	}
	p.withOptions()
	s.Span = p.from(start)
	return s
}

func (p *parser) dbcc() *DBCC {
	start := p.tok.start
	p.want(kDBCC)
	s := &DBCC{Command: strings.ToUpper(p.ident())}
	if p.at(tOpen) && !p.atQuery() {
		p.next()
		if !p.at(tClose) {
			s.Args = commaList(p, p.dbccArgument)
		}
		p.want(tClose)
	}
	if p.acceptWith() {
		s.Options = commaList(p, p.bareOption)
		for p.accept(kJoin) { // WITH STAT_HEADER JOIN DENSITY_VECTOR
			s.Options = append(s.Options, p.bareOption())
		}
	}
	s.Span = p.from(start)
	return s
}

func (p *parser) dbccArgument() Expr {
	value := p.constant()
	if p.accept(tEquals) {
		return p.binary(OpEq, value, p.constant())
	}
	return value
}
