package tsql

// statement parses one statement and its semicolons. It never fails: what it
// cannot read it returns as an *Unparsed.
func (p *parser) statement() Stmt {
	start := p.lexer
	p.statementCount++
	p.chain = 0
	var stmt Stmt
	if err := p.try(func() {
		p.enter()
		stmt = p.dispatch()
		p.leave()
		p.wantStatementEnd(stmt)
	}); err != nil {
		stmt = p.skipUnparsed(start, *err, true)
	}
	p.skipSemicolons()
	return stmt
}

// wantStatementEnd refuses a statement that stops short of the next one. Taking
// "DELETE t WHER id = 1" for "DELETE t" would be worse than not reading it.
func (p *parser) wantStatementEnd(stmt Stmt) {
	if p.tok.kind <= tSemicolon || p.tok.kind.isStatementKeyword() || p.at(kEnd) || p.at(kElse) {
		return
	}
	switch stmt := stmt.(type) {
	case *Block, *If, *While, *TryCatch, *Label, *CreateSchema:
		return
	case *Module:
		if stmt.Query == nil {
			return
		}
	case *Select, *Insert, *Update, *Delete, *Merge, *DeclareCursor, *CreateIndex, *AlterTable:
		// A misspelt clause on a line of its own may be what follows.
	default:
		if p.at(tWord) && p.startsLine() {
			return
		}
	}
	// A comment cut off, or a SQLCMD line, says nothing about the statement before it.
	stray := p.at(tInvalid) && p.tok.fault == faultOpenComment || p.at(tColon) && p.startsLine()
	if !stray && !p.atStatement() && !p.atQuery() {
		p.expected("the end of the statement")
	}
}

func (p *parser) dispatch() Stmt {
	switch p.tok.kind {
	case kSelect, kWith, tOpen, kDelete, kMerge:
		return p.dataStatement()
	case kInsert:
		if p.nextIs(kBulk) {
			return p.bulkInsert()
		}
		return p.dataStatement()
	case kUpdate:
		if p.nextIsWord("STATISTICS") {
			return p.passed()
		}
		return p.dataStatement()
	case kBulk:
		return p.bulkInsert()
	case kTruncate:
		return p.truncate()
	case kSet:
		return p.set()
	case kDeclare:
		return p.declare()
	case kIf:
		return p.ifChain()
	case kWhile:
		return p.while()
	case kBegin:
		return p.begin()
	case kCommit, kRollback, kSave:
		return p.transaction()
	case kExec:
		if p.nextIs(kAs) {
			return p.passed()
		}
		return p.exec()
	case kOpen, kFetch, kClose, kDeallocate:
		return p.cursorOp()
	case kCreate:
		return p.create()
	case kAlter:
		return p.alter()
	case kDrop:
		return p.drop()
	case kGrant, kDeny, kRevoke:
		return p.permission()
	case kDBCC:
		return p.dbcc()
	case kRaiserror:
		return p.raiserror()
	case kWaitfor:
		return p.waitFor()
	case kBreak, kContinue, kGoto, kReturn, kPrint, kUse:
		return p.shortStatement()
	case tWord, tQuoted:
		return p.wordStatement()
	}
	return p.passed()
}

// shortStatement parses a keyword and at most one operand.
func (p *parser) shortStatement() Stmt {
	start, verb := p.tok.start, p.tok.kind
	p.next()
	switch verb {
	case kBreak:
		return &Break{p.from(start)}
	case kContinue:
		return &Continue{p.from(start)}
	case kGoto:
		label := p.ident()
		return &Goto{p.from(start), label}
	case kUse:
		database := p.ident()
		return &Use{p.from(start), database}
	case kPrint:
		value := p.scalar()
		return &Print{p.from(start), value}
	}
	var value Expr
	if p.atValue() || p.at(tOpen) || p.at(kCase) || p.at(kLeft) || p.at(kRight) || p.at(tOpenBrace) || p.atOperator(OpBitNot) {
		value = p.scalar()
	}
	return &Return{p.from(start), value}
}

// atValue reports whether a constant, variable or name follows, rather than the next statement.
func (p *parser) atValue() bool {
	switch p.tok.kind {
	case tString, tInteger, tNumber, tBinary, tVariable, kNull, kDefault:
		return true
	}
	return p.atSign() || p.atPlainName() && !p.is("THROW")
}

// wordStatement parses a statement that does not start with a reserved word.
func (p *parser) wordStatement() Stmt {
	start := p.tok.start
	switch {
	case p.at(tWord) && p.nextIs(tColon):
		name := p.take()
		p.next()
		return &Label{p.from(start), name}
	case p.acceptWord("THROW"):
		throw := &Throw{}
		if p.at(tInteger) || p.at(tVariable) {
			throw.Args = p.exprList()
		}
		throw.Span = p.from(start)
		return throw
	case p.atPhrase("ENABLE", "TRIGGER"), p.atPhrase("DISABLE", "TRIGGER"):
		return p.enableTrigger()
	case start == p.batchStart && !p.atWordStatement():
		return p.bareCall()
	}
	return p.passed()
}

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
	mark := len(p.pendingStmts)
	for p.skipSemicolons(); !p.atBatchEnd() && !p.atBlockEnd(); {
		p.pendingStmts.push(p.statement())
	}
	stmts := p.pendingStmts.popFrom(mark)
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

func (p *parser) transaction() *Transaction {
	start := p.tok.start
	s := &Transaction{}
	switch p.tok.kind {
	case kCommit:
		s.Kind = CommitTransaction
	case kRollback:
		s.Kind = RollbackTransaction
	case kSave:
		s.Kind = SaveTransaction
	}
	p.next()
	p.acceptWord("DISTRIBUTED")
	switch {
	case p.acceptAny("TRAN", "TRANSACTION"):
		if p.at(tVariable) || p.atPlainName() && !p.is("THROW") {
			s.Name = p.takeValue()
		}
	case s.Kind == BeginTransaction || s.Kind == SaveTransaction:
		p.expected("TRANSACTION")
	default:
		p.acceptWord("WORK")
	}
	if !p.acceptPhrase("WITH", "MARK") {
		p.withOptions()
	} else if p.at(tString) || p.at(tVariable) {
		p.next()
	}
	s.Span = p.from(start)
	return s
}

func (p *parser) raiserror() *Raiserror {
	start := p.tok.start
	p.want(kRaiserror)
	s := &Raiserror{}
	if p.at(tOpen) {
		s.Args, s.Options = p.row(), p.withOptions()
	} else { // RAISERROR 50001 'message', before SQL Server 2012
		s.Args = []Expr{p.factor(), p.factor()}
	}
	s.Span = p.from(start)
	return s
}

func (p *parser) waitFor() *WaitFor {
	start := p.tok.start
	p.want(kWaitfor)
	s := &WaitFor{}
	if p.acceptAny("DELAY", "TIME") {
		s.Value = p.scalar()
	} else {
		p.want(tOpen)
		s.Stmt = p.passed()
		p.want(tClose)
		if p.accept(tComma) {
			p.wantWord("TIMEOUT")
			s.Value = p.scalar()
		}
	}
	s.Span = p.from(start)
	return s
}
