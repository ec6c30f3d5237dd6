package tsql

// skipToken passes one token, or one group in parentheses.
func (p *parser) skipToken() {
	for depth := 0; ; {
		switch p.tok.kind {
		case tOpen:
			depth++
		case tClose:
			if depth--; depth < 0 {
				p.expected("a value")
			}
		case tSemicolon:
			if depth == 0 || !p.nextIs(tString) { // OPENROWSET('provider', 'server';'user';'password', ...)
				p.expected(kindText[tClose])
			}
		case tEOF, tGo, tInvalid, kBegin, kDeclare, kWhile:
			p.expected(kindText[tClose])
		}
		p.next()
		if depth == 0 {
			return
		}
	}
}

// skipParens passes a group in parentheses whose content does not matter.
func (p *parser) skipParens() {
	if !p.at(tOpen) {
		p.expected(kindText[tOpen])
	}
	p.skipToken()
}

func (p *parser) skipOptionalParens() {
	if p.at(tOpen) && !p.atQuery() {
		p.skipToken()
	}
}

// skipItem passes the rest of an item of a list in parentheses.
func (p *parser) skipItem() {
	for !p.at(tComma) && !p.at(tClose) {
		p.skipToken()
	}
}

// acceptWith consumes a WITH, unless it starts the next statement.
func (p *parser) acceptWith() bool { return p.at(kWith) && !p.atCTE() && p.accept(kWith) }

// withOptions parses WITH (a, b = 1) or the older WITH a, b = 1, if there is one.
func (p *parser) withOptions() Options {
	if !p.acceptWith() {
		return nil
	}
	if p.at(tOpen) {
		return p.parenOptions()
	}
	return commaList(p, p.bareOption)
}

func (p *parser) parenOptions() Options {
	return parenList(p, func() Option {
		start := p.tok.start
		name := p.keyword()
		p.accept(tEquals)
		value := p.optionValue(p.skipItem)
		return Option{p.from(start), name, value}
	})
}

// bareOption parses an option outside parentheses, where only its own form says where it ends.
func (p *parser) bareOption() Option {
	start := p.tok.start
	option := Option{Name: p.keyword()}
	switch option.Name {
	case "EXEC", "EXECUTE":
		option.Name = "EXECUTE"
		option.Value = p.optionValue(func() {
			p.want(kAs)
			p.skipToken()
		})
	case "RETURNS", "CALLED":
		option.Value = p.optionValue(func() {
			p.accept(kNull)
			p.want(kOn)
			p.want(kNull)
			p.wantWord("INPUT")
		})
	case "RESULT":
		p.wantWord("SETS")
		option.Value = p.optionValue(p.skipToken)
	default:
		if p.accept(tEquals) {
			option.Value = p.optionValue(p.skipToken)
		}
	}
	option.Span = p.from(start)
	return option
}

// optionValue passes a value by calling skip, and returns it as Option.Value describes.
func (p *parser) optionValue(skip func()) string {
	value := p.lexer
	skip()
	end := p.prevEnd
	switch {
	case end <= value.tok.start:
		return ""
	case value.is("ON"):
		return "ON"
	case value.is("OFF"):
		return "OFF"
	case value.at(tOpen) && p.src[end-1] == ')':
		value.next()
		end--
	}
	start := value.tok.start
	if first := value.takeValue(); value.tok.start >= end && start < end {
		return first
	}
	return p.src[start:end]
}

var tableHints = newWordSet(`FASTFIRSTROW FORCE_ANN_ONLY FORCESCAN FORCESEEK HOLDLOCK IGNORE_CONSTRAINTS IGNORE_TRIGGERS
	INDEX KEEPDEFAULTS KEEPIDENTITY NOEXPAND NOLOCK NOWAIT PAGLOCK READCOMMITTED READCOMMITTEDLOCK READPAST
	READUNCOMMITTED REPEATABLEREAD ROWLOCK SERIALIZABLE SNAPSHOT SPATIAL_WINDOW_MAX_CELLS TABLOCK TABLOCKX UPDLOCK XLOCK`)

// atOldHints reports whether table hints follow with no WITH, as in FROM t (NOLOCK).
func (p *parser) atOldHints() bool {
	if !p.at(tOpen) {
		return false
	}
	ahead := p.peek()
	return ahead.atWord() && tableHints.has(ahead.text())
}

// withHints parses WITH (hints), if there is one.
func (p *parser) withHints() Options {
	if !p.at(kWith) || !p.nextIs(tOpen) {
		return nil
	}
	p.next()
	return p.hintList()
}

// anyHints parses table hints in any of their forms, if there are some.
func (p *parser) anyHints() Options {
	var hints Options
	if p.at(kHoldlock) {
		hints = Options{{Span: p.tokenSpan(), Name: p.keyword()}}
	}
	if p.atOldHints() {
		return append(hints, p.hintList()...)
	}
	if hints == nil {
		return p.withHints()
	}
	return append(hints, p.withHints()...)
}

// hintList parses table hints in parentheses, between which commas are optional.
func (p *parser) hintList() Options {
	p.want(tOpen)
	var hints Options
	for {
		start := p.tok.start
		// A misspelt UPDLOCK must not read as a statement that takes no lock.
		if !tableHints.has(p.text()) {
			p.expected("a table hint")
		}
		hint := Option{Name: p.keyword()}
		if p.accept(tEquals) || p.at(tOpen) {
			hint.Value = p.optionValue(p.skipToken)
		}
		hint.Span = p.from(start)
		hints = append(hints, hint)
		if p.accept(tClose) {
			return hints
		}
		p.accept(tComma)
	}
}

// queryHints parses OPTION (...), if there is one.
func (p *parser) queryHints() Options {
	if !p.accept(kOption) {
		return nil
	}
	return p.parenOptions()
}
