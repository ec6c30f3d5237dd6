package tsql

// skipUnparsed moves past the text at from, which failed with err, and records it.
// Parsing resumes at the first statement that starts at or after the error.
func (p *parser) skipUnparsed(from lexer, err Error, atLeastOne bool) *Unparsed {
	p.lexer = from
	start := p.tok.start
	// The statements of a module whose header failed must not be taken for a script's own.
	inModule := atLeastOne && p.atModule()
	if len(p.unparsed) >= MaxUnparsed {
		err = *p.limitError("gave up after %d statements that could not be parsed", MaxUnparsed)
		for !p.at(tEOF) {
			p.next()
		}
	}
	var scan boundaryScan
	for wholeBatch := err.Cause == CauseLimit; !p.atBatchEnd(); scan.advance(&p.lexer) {
		pastError := p.tok.start >= err.Offset && (p.tok.start > start || !atLeastOne)
		if pastError && !wholeBatch && p.resumesHere(&scan, err, inModule) {
			break
		}
		if p.at(tInvalid) {
			// Bad bytes or a missing quote explain a syntax error better than its own message does.
			if cause := p.tok.err(); err.Cause == CauseSyntax && cause.Cause != CauseSyntax {
				err = cause
			}
			wholeBatch = wholeBatch || p.tok.fault == faultNUL
		}
	}
	unparsed := &Unparsed{Span{min(start, p.prevEnd), p.prevEnd}, err}
	p.unparsed = append(p.unparsed, unparsed)
	return unparsed
}

func (p *parser) resumesHere(scan *boundaryScan, err Error, inModule bool) bool {
	if inModule {
		return p.startsLine() && p.atModule()
	}
	// A statement that fails on the first word of a new one was left unfinished.
	return scan.atBoundary(&p.lexer) || p.tok.start == err.Offset && p.startsLine() && p.atStatement()
}

// justReported reports whether unparsed text ends here and was given up or cut
// off, which also explains whatever else is missing at this place.
func (p *parser) justReported() bool {
	if len(p.unparsed) == 0 {
		return false
	}
	latest := p.unparsed[len(p.unparsed)-1]
	return latest.End == p.prevEnd && latest.Err.Cause != CauseSyntax
}

// appendUnfinished notes that the block at begin lacks its end. The statements
// read so far are kept, followed by an empty *Unparsed.
func (p *parser) appendUnfinished(stmts []Stmt, begin int32, reason string) []Stmt {
	if p.justReported() {
		return stmts
	}
	unparsed := &Unparsed{Span{p.prevEnd, p.prevEnd}, Error{begin, CauseTruncated, reason}}
	p.unparsed = append(p.unparsed, unparsed)
	p.statementCount++
	return append(stmts, unparsed)
}
