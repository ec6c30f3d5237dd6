package tsql

// T-SQL needs no semicolons, so where a statement ends can only be told from
// where the next one starts. This file finds that place without a grammar, for
// statements that are passed over or could not be parsed.

// atStatement reports whether a statement starts here, as far as the next few tokens can tell.
func (l *lexer) atStatement() bool {
	switch l.tok.kind {
	case tWord:
		return l.atWordStatement() || l.is("THROW")
	case kWith:
		return l.atCTE()
	case kAdd, kEnd:
		_, ok := l.match(openStatements)
		return ok && !l.atPhrase("ADD", "SIGNATURE", "BY")
	}
	if !l.tok.kind.isStatementKeyword() {
		return false
	}
	ahead := l.peek()
	switch l.tok.kind {
	case kSet:
		return ahead.at(tVariable) || ahead.isAny("TRANSACTION", "TRAN") ||
			switchSettings.has(ahead.text()) || valueSettings.has(ahead.text())
	case kAlter, kDrop:
		_, known := ahead.objectKind()
		object, _ := ahead.passedObject()
		return known || object.words != nil || ahead.atPhrase("EXTERNAL", "TABLE")
	case kInsert, kUpdate, kDelete, kMerge: // not ON DELETE CASCADE, UPDATE(column), MERGE JOIN
		return (ahead.atName() || ahead.at(tVariable) || ahead.at(tDot) || ahead.isAny("INTO", "FROM", "TOP", "BULK")) &&
			!ahead.is("CASCADE") && !ahead.atPhrase("NO", "ACTION")
	case kIf: // not DROP ... IF EXISTS name
		return !ahead.accept(kExists) || ahead.at(tOpen)
	case kFetch:
		return !l.atFetchClause()
	case kBulk:
		return ahead.at(kInsert)
	}
	return true
}

// atLabel reports whether the token is a word with a colon attached.
func (l *lexer) atLabel() bool {
	end := int(l.tok.end)
	return l.at(tWord) && byteAt(l.src, end) == ':' && byteAt(l.src, end+1) != ':'
}

// atWordStatement reports whether an unreserved word starts a statement, rather
// than being an alias or an argument.
func (l *lexer) atWordStatement() bool {
	switch {
	case l.atLabel():
		return true
	case l.is("THROW"):
		return l.nextIs(tInteger) || l.nextIs(tVariable)
	case l.is("ENABLE"), l.is("DISABLE"):
		return l.nextIsWord("TRIGGER")
	case l.is("GET"), l.is("MOVE"):
		return l.nextIsWord("CONVERSATION")
	case l.is("SEND"):
		return l.atPhrase("SEND", "ON", "CONVERSATION")
	case l.is("COPY"):
		return l.startsLine() && l.nextIs(kInto)
	case l.is("RECEIVE"):
		ahead := l.peek()
		return ahead.at(kTop) || ahead.at(tStar) || ahead.at(tVariable) || ahead.atName()
	}
	return false
}

// boundaryScan follows the tokens of one statement.
type boundaryScan struct {
	parens, cases int
	prev          kind
	// continued is set after a word that a statement keyword may continue: UNION ALL SELECT, AFTER INSERT.
	continued bool
	// open is the INSERT, UPDATE or WITH that still lacks its SELECT, SET or main statement.
	open kind
}

// unfinished reports whether the last token cannot end a statement.
func (s *boundaryScan) unfinished() bool {
	switch s.prev {
	case tComma, tDot, tOpen, tEquals, tOperator, kAdd, kDrop, kWith, kFor, kAs, kTo, kFrom, kThen, kUnion, kExcept, kIntersect:
		return true
	}
	return false
}

// atBoundary reports whether the statement ends before the current token.
func (s *boundaryScan) atBoundary(l *lexer) bool {
	switch k := l.tok.kind; {
	case k <= tSemicolon:
		return true
	case k < tWord:
		return false
	case k == kBegin, k == kDeclare, k == kWhile: // never part of another statement
		return s.prev != tDot
	case s.parens > 0: // the closing parenthesis may be missing
		return k != kSelect && k != tWord && k != kWith && k != kExec && k != kUse &&
			!s.unfinished() && !s.continued && l.startsLine() && l.atStatement()
	case k == kEnd, k == kElse:
		return s.cases == 0
	case s.unfinished(), s.continued, s.completes(k):
		return false
	}
	return l.atStatement()
}

// completes reports whether a keyword is the part that the open statement lacks.
func (s *boundaryScan) completes(k kind) bool {
	switch s.open {
	case kInsert:
		return k == kSelect || k == kExec || k == kValues
	case kUpdate:
		return k == kSet
	case kWith:
		return k == kSelect || k == kInsert || k == kUpdate || k == kDelete || k == kMerge
	}
	return false
}

// advance consumes one token of the statement.
func (s *boundaryScan) advance(l *lexer) {
	k := l.tok.kind
	if s.parens == 0 {
		starts := s.prev == tEOF || s.prev == kThen
		if s.completes(k) {
			starts, s.open = s.open == kWith, tEOF
		}
		if starts && (k == kInsert || k == kUpdate || k == kWith && l.atCTE()) {
			s.open = k
		}
	}
	switch {
	case k == tOpen:
		s.parens++
	case k == tClose:
		s.parens = max(s.parens-1, 0)
	case s.parens > 0:
	case k == kCase:
		s.cases++
	case k == kEnd:
		s.cases = max(s.cases-1, 0)
	case k == kFrom, k == kWhere: // a CASE that is still open has lost its END
		s.cases = 0
	}
	s.continued = k == kAll && s.prev == kUnion ||
		k == tWord && l.isAny("AFTER", "BEFORE", "START") && l.nextNamesChange() ||
		s.prev == kWith && l.is("NO") // EXECUTE AS ... WITH NO REVERT
	s.prev = k
	l.next()
}

// nextNamesChange reports whether INSERT, UPDATE or DELETE follows on the same line.
func (l *lexer) nextNamesChange() bool {
	ahead := l.peek()
	return ahead.isAny("INSERT", "UPDATE", "DELETE") && !ahead.startsLine()
}
