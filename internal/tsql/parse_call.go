package tsql

import "slices"

// columnOrCall parses an expression that starts with a name.
func (p *parser) columnOrCall() Expr {
	start, plain := p.tok.start, p.at(tWord)
	if plain && p.acceptPhrase("NEXT", "VALUE", "FOR") {
		next := &NextValue{Sequence: p.name(), Over: p.over()}
		next.Span = p.from(start)
		return next
	}
	var buffer [nameParts]string
	parts := append(buffer[:0], p.namePart())
	for p.accept(tDot) {
		if p.accept(tStar) {
			return &Star{p.from(start), p.qualifier(parts)}
		}
		parts = append(parts, p.namePart())
	}
	span, name := p.from(start), parts[len(parts)-1]
	plain = plain && len(parts) == 1
	switch {
	case p.at(tOpen) && !p.nextIs(kSelect):
		if plain {
			if cast := p.cast(name, start); cast != nil {
				return cast
			}
		}
		return p.call(nameOf(span, parts))
	case plain && isNiladic(name):
		return &Call{Span: span, Name: nameOf(span, parts), NoParens: true}
	}
	return p.columns.new(ColumnRef{span, p.qualifier(parts[:len(parts)-1]), name})
}

func (p *parser) qualifier(parts []string) []string {
	switch len(parts) {
	case 0:
		return nil
	case 1:
		return p.qualifiers.one(parts[0])
	}
	return append([]string(nil), parts...)
}

var niladic = [...]string{"CURRENT_TIMESTAMP", "CURRENT_DATE", "CURRENT_USER", "SESSION_USER", "SYSTEM_USER", "USER"}

func isNiladic(word string) bool {
	return slices.ContainsFunc(niladic[:], func(name string) bool { return spells(word, name) })
}

// column parses a possibly qualified column.
func (p *parser) column() *ColumnRef {
	name := p.name()
	qualifier := []string{name.Server, name.Database, name.Schema}
	for len(qualifier) > 0 && qualifier[0] == "" {
		qualifier = qualifier[1:]
	}
	return p.columns.new(ColumnRef{name.Span, p.qualifier(qualifier), name.Object})
}

// cast parses the parentheses of the conversion function called name. It returns
// nil for any other function.
func (p *parser) cast(name string, start int32) *Cast {
	const tryPrefix = "TRY_"
	try := len(name) > len(tryPrefix) && spells(name[:len(tryPrefix)], tryPrefix)
	if try {
		name = name[len(tryPrefix):]
	}
	var c *Cast
	switch {
	case spells(name, "CAST"), spells(name, "PARSE"):
		p.want(tOpen)
		c = &Cast{X: p.scalar()}
		p.want(kAs)
		c.Type = p.dataType()
		if p.acceptWord("USING") {
			c.Style = p.scalar()
		}
	case spells(name, "CONVERT"):
		p.want(tOpen)
		c = &Cast{Type: p.dataType()}
		p.want(tComma)
		c.X = p.scalar()
		if p.accept(tComma) {
			c.Style = p.scalar()
		}
	default:
		return nil
	}
	p.want(tClose)
	c.Span, c.Try = p.from(start), try
	return c
}

// call parses a function call from its opening parenthesis.
func (p *parser) call(name Name) *Call {
	call := &Call{Name: name}
	if name.Schema == "" && spells(name.Object, "MATCH") {
		p.skipParens() // a graph pattern, a-(edge)->b
	} else {
		p.want(tOpen)
		if call.Distinct = p.accept(kDistinct); !call.Distinct {
			p.accept(kAll)
		}
		call.Args = p.arguments()
	}
	if p.acceptPhrase("WITHIN", "GROUP") {
		p.want(tOpen)
		if !p.acceptPhrase("GRAPH", "PATH") {
			call.Within = p.orderBy()
		}
		p.want(tClose)
	}
	_ = p.acceptPhrase("IGNORE", "NULLS") || p.acceptPhrase("RESPECT", "NULLS")
	call.Over = p.over()
	call.Span = p.from(name.Start)
	return call
}

// arguments parses a function's arguments and its closing parenthesis. Besides
// commas it reads the keyword forms of TRIM, the JSON functions and others.
func (p *parser) arguments() []Expr {
	args := make([]Expr, 0, shortList)
	for more := !p.at(tClose) && !p.atArgumentClause(); more; more = p.acceptArgumentSeparator() {
		args = append(args, p.argument())
	}
	if p.atArgumentClause() {
		for !p.at(tClose) {
			p.skipToken()
		}
	}
	p.want(tClose)
	return exact(args)
}

func (p *parser) acceptArgumentSeparator() bool {
	return p.accept(tComma) || p.accept(tColon) || p.accept(kFrom)
}

// atArgumentClause reports whether options follow the last argument: NULL ON NULL,
// RETURNING json, ORDER BY, WITH ARRAY WRAPPER, USE MODEL.
func (p *parser) atArgumentClause() bool {
	switch p.tok.kind {
	case kOn, kOrder, kWith, kUse:
		return true
	case kNull:
		return p.nextIs(kOn)
	case tWord:
		if p.is("ABSENT") || p.is("RETURNING") {
			ahead := p.peek()
			return ahead.at(kOn) || ahead.at(tWord)
		}
	}
	return false
}

func (p *parser) argument() Expr {
	switch {
	case p.at(tStar), p.at(tOpen) && p.nextIs(tStar): // COUNT(*), CONTAINS((*), 'x')
		start := p.tok.start
		p.skipToken()
		return &Star{Span: p.from(start)}
	case p.at(tWord) && p.isAny("LEADING", "TRAILING", "BOTH", "LANGUAGE"):
		// TRIM(LEADING 'x' FROM s) and CONTAINS(c, 'x', LANGUAGE 1033); otherwise a column.
		switch p.peek().tok.kind {
		case tString, tInteger, tBinary, tVariable, tWord, tQuoted:
			p.next()
		}
	}
	p.listAt = p.tok.start // ROLLUP((a, b)), CONTAINS((a, b), ...)
	return p.expr()
}

// over parses an OVER clause, if there is one.
func (p *parser) over() *Window {
	if !p.accept(kOver) {
		return nil
	}
	if p.atName() {
		return &Window{Span: p.tokenSpan(), Base: p.takeValue()}
	}
	return p.window()
}

// window parses a window specification in parentheses.
func (p *parser) window() *Window {
	start := p.tok.start
	w := &Window{}
	p.want(tOpen)
	if p.atName() && !p.isAny("PARTITION", "ROWS", "RANGE") {
		w.Base = p.takeValue()
	}
	if p.acceptPhrase("PARTITION", "BY") {
		w.PartitionBy = p.exprList()
	}
	if p.at(kOrder) {
		w.OrderBy = p.orderBy()
	}
	if p.isAny("ROWS", "RANGE") {
		frame := p.tok.start
		p.skipItem()
		w.Frame = p.from(frame).Text(p.src)
	}
	p.want(tClose)
	w.Span = p.from(start)
	return w
}

// atWindowClause tells WINDOW w AS (...) from an alias called "window".
func (p *parser) atWindowClause() bool {
	if !p.is("WINDOW") {
		return false
	}
	ahead := p.peek()
	return ahead.atName() && ahead.nextIs(kAs)
}

func (p *parser) namedWindow() *Window {
	start := p.tok.start
	name := p.ident()
	p.want(kAs)
	w := p.window()
	w.Start, w.Name = start, name
	return w
}
