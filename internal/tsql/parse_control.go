package tsql

// ifChain parses IF, looping over ELSE IF so that a long chain does not count as nesting.
func (p *parser) ifChain() *If {
	first := p.ifArm()
	arm := first
	for arms := 1; p.accept(kElse); arms++ {
		if p.skipSemicolons(); !p.at(kIf) {
			arm.Else = p.branch()
			break
		}
		p.statementCount++
		p.chain = 0
		if arms == MaxChain {
			arm.Else = p.skipUnparsed(p.lexer, *p.limitError("more than %d arms of ELSE IF", MaxChain), true)
			break
		}
		next := p.ifArm()
		arm.Else, arm = next, next
	}
	end := arm.End
	if arm.Else != nil {
		end = arm.Else.Pos().End
	}
	for outer := first; outer != arm; outer = outer.Else.(*If) {
		outer.End = end
	}
	arm.End = end
	return first
}

func (p *parser) ifArm() *If {
	start := p.tok.start
	p.want(kIf)
	cond := p.guard()
	then := p.branch()
	return &If{Span: Span{start, then.Pos().End}, Cond: cond, Then: then}
}

func (p *parser) while() *While {
	start := p.tok.start
	p.want(kWhile)
	cond := p.guard()
	body := p.branch()
	return &While{Span{start, body.Pos().End}, cond, body}
}

// branch parses the statement that IF, ELSE or WHILE governs. If there is none,
// the END or ELSE in its place is left for the statement it belongs to.
func (p *parser) branch() Stmt {
	if !p.atBatchEnd() && !p.atBlockEnd() && !p.at(kElse) {
		return p.statement()
	}
	here := Span{p.prevEnd, p.prevEnd}
	if p.justReported() {
		return &Block{Span: here}
	}
	p.statementCount++
	return p.skipUnparsed(p.lexer, *p.syntaxError("a statement"), false)
}

// guard parses the condition of IF or WHILE. One that cannot be read becomes an
// *Unparsed, so that the statements it guards keep their place.
func (p *parser) guard() Expr {
	start := p.lexer
	var cond Expr
	if err := p.try(func() { cond = p.condition() }); err != nil {
		cond = p.skipUnparsed(start, *err, false)
	}
	p.skipSemicolons()
	return cond
}

func (p *parser) begin() Stmt {
	start := p.tok.start
	ahead := p.peek()
	switch {
	case !ahead.at(tWord) || ahead.atLabel():
	case ahead.isAny("TRAN", "TRANSACTION", "DISTRIBUTED"):
		return p.transaction()
	case ahead.isAny("DIALOG", "CONVERSATION"):
		return p.passed()
	case ahead.is("TRY"):
		return p.tryCatch()
	}
	p.lexer = ahead
	block := &Block{}
	if p.acceptWord("ATOMIC") {
		block.Atomic = p.withOptions()
	}
	block.Stmts = p.blockBody(start, "")
	block.Span = p.from(start)
	return block
}

func (p *parser) tryCatch() *TryCatch {
	start := p.tok.start
	p.acceptPhrase("BEGIN", "TRY")
	s := &TryCatch{Try: p.blockBody(start, "TRY")}
	p.skipSemicolons()
	if catch := p.tok.start; p.acceptPhrase("BEGIN", "CATCH") {
		s.Catch = p.blockBody(catch, "CATCH")
	} else {
		s.Catch = p.appendUnfinished(nil, start, "BEGIN TRY has no BEGIN CATCH")
	}
	s.Span = p.from(start)
	return s
}

// blockBody parses statements up to and including END, END TRY or END CATCH, as suffix says.
func (p *parser) blockBody(begin int32, suffix string) []Stmt {
	stmts := p.statementsUntil(p.atBlockEnd)
	if suffix != "" {
		if p.acceptPhrase("END", suffix) {
			return stmts
		}
		return p.appendUnfinished(stmts, begin, "BEGIN "+suffix+" has no END "+suffix)
	}
	if ahead := p.peek(); p.at(kEnd) && (!ahead.isAny("TRY", "CATCH") || ahead.atLabel()) {
		p.lexer = ahead
		return stmts
	}
	return p.appendUnfinished(stmts, begin, "BEGIN has no END")
}

func (p *parser) atBlockEnd() bool { return p.at(kEnd) && !p.nextIsWord("CONVERSATION") }
