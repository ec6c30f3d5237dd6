package tsql

import "strings"

// expr parses a predicate or a scalar expression.
func (p *parser) expr() Expr {
	left := p.conjunction()
	for p.accept(kOr) {
		left = p.binary(OpOr, left, p.conjunction())
	}
	return left
}

// condition parses a search condition. Insisting on a predicate catches text cut off in the middle of one.
func (p *parser) condition() Expr {
	cond := p.expr()
	if !endsInPredicate(cond) {
		p.expected("a comparison")
	}
	return cond
}

func endsInPredicate(e Expr) bool {
	switch e := Unparen(e).(type) {
	case *Binary:
		if e.Op == OpAnd || e.Op == OpOr {
			return endsInPredicate(e.Right)
		}
		return e.Op <= OpNotDistinct
	case *Unary:
		return e.Op == OpNot && endsInPredicate(e.X)
	case *IsNull, *Between, *In, *Like, *Exists, *Call:
		return true
	case *ColumnRef:
		return isPlaceholder(e.Name)
	}
	return false
}

func isPlaceholder(word string) bool {
	return strings.HasPrefix(word, "$") || strings.HasPrefix(word, "#{")
}

func (p *parser) binary(op Op, left, right Expr) Expr {
	p.link()
	return p.binaries.new(Binary{p.from(left.Pos().Start), op, left, right})
}

func (p *parser) conjunction() Expr {
	left := p.predicate()
	for p.accept(kAnd) {
		left = p.binary(OpAnd, left, p.predicate())
	}
	return left
}

func (p *parser) predicate() Expr {
	start := p.tok.start
	switch p.tok.kind {
	case kNot:
		p.enter()
		p.next()
		x := p.predicate()
		p.leave()
		return &Unary{p.from(start), OpNot, x}
	case kExists:
		p.next()
		query := p.parenQuery()
		return &Exists{p.from(start), query}
	}
	x := p.scalar()
	switch p.tok.kind {
	case tEquals, tOperator, tBang:
		op := p.comparisonOp()
		return p.binary(op, x, p.comparand())
	case kIs:
		return p.isPredicate(x)
	case kNot:
		if after := p.peek().tok.kind; after == kIn || after == kLike || after == kBetween {
			p.next()
			return p.negatable(x, true)
		}
	case kIn, kLike, kBetween:
		return p.negatable(x, false)
	}
	return x
}

func (p *parser) acceptOperator(op Op) bool { return p.atOperator(op) && p.accept(tOperator) }

func (p *parser) comparisonOp() Op {
	switch {
	case p.accept(tEquals):
		return OpEq
	case p.acceptOperator(OpLt):
		if p.accept(tEquals) {
			return OpLe
		}
		if p.acceptOperator(OpGt) {
			return OpNe
		}
		return OpLt
	case p.acceptOperator(OpGt):
		if p.accept(tEquals) {
			return OpGe
		}
		return OpGt
	case p.accept(tBang):
		return p.negatedComparisonOp()
	}
	p.expected("a comparison")
	return OpNone
}

// negatedComparisonOp parses what follows the "!" of "!=", "!<" and "!>".
func (p *parser) negatedComparisonOp() Op {
	switch {
	case p.accept(tEquals):
		return OpNe
	case p.acceptOperator(OpLt):
		return OpGe
	case p.acceptOperator(OpGt):
		return OpLe
	}
	p.expected("a comparison")
	return OpNone
}

// comparand parses the right side of a comparison.
func (p *parser) comparand() Expr {
	start, all := p.tok.start, p.at(kAll)
	if p.accept(kAll) || p.accept(kAny) || p.accept(kSome) {
		query := p.parenQuery()
		return &Quantified{p.from(start), all, query}
	}
	return p.scalar()
}

func (p *parser) isPredicate(x Expr) Expr {
	p.want(kIs)
	not := p.accept(kNot)
	if p.accept(kDistinct) {
		p.want(kFrom)
		if not {
			return p.binary(OpNotDistinct, x, p.comparand())
		}
		return p.binary(OpDistinct, x, p.comparand())
	}
	p.want(kNull)
	return &IsNull{p.from(x.Pos().Start), x, not}
}

// negatable parses the rest of x IN, x LIKE or x BETWEEN.
func (p *parser) negatable(x Expr, not bool) Expr {
	start := x.Pos().Start
	switch {
	case p.accept(kBetween):
		low := p.scalar()
		p.want(kAnd)
		high := p.scalar()
		return &Between{p.from(start), x, low, high, not}
	case p.accept(kLike):
		like := &Like{X: x, Pattern: p.scalar(), Not: not}
		if p.accept(kEscape) {
			like.Escape = p.scalar()
		} else if p.at(tOpenBrace) {
			like.Escape = p.odbcEscape()
		}
		like.Span = p.from(start)
		return like
	}
	p.want(kIn)
	if !p.at(tOpen) || p.nextIs(tClose) {
		p.want(tOpen)
		p.expected("a value")
	}
	in := &In{X: x, Not: not}
	switch group := p.parenthesised().(type) {
	case *Subquery:
		in.Query = group.Query
	case *Paren:
		if sub, ok := Unparen(group).(*Subquery); ok {
			in.Query = sub.Query
		} else {
			in.List = []Expr{group.X}
		}
	case *List:
		in.List = group.Items
	}
	in.Span = p.from(start)
	return in
}
