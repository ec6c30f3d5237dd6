package tsql

// scalar parses a value. The bitwise operators rank with + and -.
func (p *parser) scalar() Expr {
	left := p.term()
	for p.at(tOperator) && !p.tok.op.IsComparison() && p.tok.op != OpBitNot {
		op := p.tok.op
		p.next()
		left = p.binary(op, left, p.term())
	}
	return left
}

func (p *parser) term() Expr {
	left := p.factor()
	for p.at(tStar) || p.atOperator(OpDiv) || p.atOperator(OpMod) {
		op := p.tok.op
		p.next()
		left = p.binary(op, left, p.factor())
	}
	return left
}

func (p *parser) factor() Expr {
	start := p.tok.start
	p.enter()
	var x Expr
	if op := p.tok.op; p.at(tOperator) && (op == OpSub || op == OpAdd || op == OpBitNot) {
		p.next()
		operand := p.factor()
		x = &Unary{p.from(start), op, operand}
	} else {
		x = p.suffixes(p.primary(), start)
	}
	p.leave()
	return x
}

// suffixes parses the methods, COLLATE and AT TIME ZONE clauses that follow x.
func (p *parser) suffixes(x Expr, start int32) Expr {
	for {
		switch {
		case p.accept(tDot), p.accept(tScope):
			x = p.member(x)
		case p.accept(kCollate):
			collation := p.ident()
			x = &Collate{p.from(start), x, collation}
		case p.at(tWord) && p.acceptPhrase("AT", "TIME", "ZONE"):
			p.enter()
			zone := p.primary()
			p.leave()
			x = &AtTimeZone{p.from(start), x, zone}
		default:
			return x
		}
		p.link()
	}
}

// member parses the method or property after x and its dot.
func (p *parser) member(x Expr) *Member {
	m := &Member{X: x, Name: p.anyIdent()}
	if p.accept(tOpen) {
		m.Args = p.arguments()
	}
	m.Span = p.from(x.Pos().Start)
	return m
}

func (p *parser) primary() Expr {
	switch p.tok.kind {
	case tString, tInteger, tNumber, tBinary, kNull, kDefault:
		return p.literal()
	case tVariable:
		return p.variables.new(Variable{p.tokenSpan(), p.take()})
	case tQuoted:
		if p.text() == `""` { // no name is empty, so QUOTED_IDENTIFIER must be off
			return p.wordLiteral()
		}
		return p.columnOrCall()
	case tWord, tDot:
		return p.columnOrCall()
	case kLeft, kRight, kUpdate:
		if p.nextIs(tOpen) {
			return p.call(Name{Span: p.tokenSpan(), Object: p.take()})
		}
	case tOpen:
		return p.parenValue()
	case kCase:
		return p.caseExpr()
	case tOpenBrace:
		return p.odbcEscape()
	}
	p.expected("an expression")
	return nil
}

var literalKinds = [...]LiteralKind{
	tString: LitString, tInteger: LitInteger, tNumber: LitNumber, tBinary: LitBinary,
	kNull: LitNull, kDefault: LitDefault,
}

func (p *parser) literal() *Literal {
	span, k := p.tokenSpan(), p.tok.kind
	national := k == tString && (p.src[span.Start] == 'N' || p.src[span.Start] == 'n')
	return p.literals.new(Literal{span, literalKinds[k], national, p.takeValue()})
}

// wordLiteral reads a word or name where SQL Server takes it for a string.
func (p *parser) wordLiteral() *Literal {
	start := p.tok.start
	value := p.takeValue()
	if p.at(tDot) {
		for p.accept(tDot) {
			p.namePart()
		}
		value = p.from(start).Text(p.src)
	}
	return p.literals.new(Literal{Span: p.from(start), Kind: LitString, Value: value})
}

// parenValue refuses (a, b) and () where one value belongs: they are what is left of a call that lost its name.
func (p *parser) parenValue() Expr {
	start, mayBeList := p.tok.start, p.tok.start == p.listAt
	x := p.parenthesised()
	if _, isList := x.(*List); isList && !mayBeList {
		panic(&Error{Offset: start, Reason: "expected one value in the parentheses"})
	}
	return x
}

// parenthesised parses a *Subquery, a *Paren or a *List.
func (p *parser) parenthesised() Expr {
	start := p.tok.start
	p.want(tOpen)
	if p.at(kSelect) || p.at(kWith) {
		query := p.query()
		p.want(tClose)
		return &Subquery{p.from(start), query}
	}
	if p.accept(tClose) {
		return &List{Span: p.from(start)}
	}
	nested := start == p.listAt // GROUPING SETS (((a, b), c))
	item := func(parse func() Expr) Expr {
		if nested {
			p.listAt = p.tok.start
		}
		return parse()
	}
	x := item(p.expr)
	// Only now can ((SELECT ...) UNION ...) be told from ((SELECT ...) + 1).
	if p.continuesQuery() {
		if sub, ok := Unparen(x).(*Subquery); ok {
			query := p.queryAfter(sub.Query, x.Pos().Start)
			p.want(tClose)
			return &Subquery{p.from(start), query}
		}
	}
	if p.at(tComma) {
		items := commaListAfter(p, x, func() Expr { return item(p.scalar) })
		p.want(tClose)
		return &List{p.from(start), items}
	}
	p.want(tClose)
	return &Paren{p.from(start), x}
}

func (p *parser) exprList() []Expr { return commaList(p, p.scalar) }

// row parses a list of values in parentheses.
func (p *parser) row() []Expr {
	p.want(tOpen)
	row := p.exprList()
	p.want(tClose)
	return row
}

func (p *parser) caseExpr() Expr {
	start := p.tok.start
	p.want(kCase)
	c := &Case{}
	test := p.condition
	if !p.at(kWhen) {
		c.Operand, test = p.scalar(), p.scalar
	}
	for len(c.Whens) == 0 || p.at(kWhen) {
		p.want(kWhen)
		cond := test()
		p.want(kThen)
		c.Whens = append(c.Whens, When{cond, p.scalar()})
	}
	if p.accept(kElse) {
		c.Else = p.scalar()
	}
	p.want(kEnd)
	c.Span = p.from(start)
	return c
}

// odbcEscape parses {fn f(x)}, {d '2000-01-01'} and the like as the value inside.
func (p *parser) odbcEscape() Expr {
	start := p.tok.start
	p.want(tOpenBrace)
	isFunction := p.keyword() == "FN"
	if isFunction && p.atWord() {
		p.tok.kind = tWord // {fn INSERT(...)} and {fn TRUNCATE(...)} are functions
	}
	var x Expr
	if isFunction && p.is("CONVERT") {
		x = p.call(Name{Span: p.tokenSpan(), Object: p.take()})
	} else {
		x = p.scalar()
	}
	p.want(tCloseBrace)
	return &Paren{p.from(start), x}
}
