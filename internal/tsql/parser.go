package tsql

import (
	"fmt"
	"slices"
	"strconv"
)

// parser is a recursive-descent parser. A rule that cannot go on panics with an
// *Error, which try turns back into a value.
type parser struct {
	lexer
	batchStart     int32
	depth          int // against MaxNesting
	chain          int // against MaxChain
	statementCount int
	unparsed       []*Unparsed

	// The most frequent nodes are allocated in bulk.
	literals    slab[Literal]
	variables   slab[Variable]
	columns     slab[ColumnRef]
	binaries    slab[Binary]
	selectItems slab[SelectItem]
	qualifiers  slab[string]

	// Lists grow here and are then copied out at their exact size.
	pendingExprs stack[Expr]
	pendingStmts stack[Stmt]
	pendingItems stack[*SelectItem]
}

func newParser(l lexer) *parser {
	p := &parser{lexer: l}
	p.next()
	return p
}

// try runs a rule and returns the error that stopped it, if any.
func (p *parser) try(rule func()) (err *Error) {
	depth := p.depth
	defer func() {
		if r := recover(); r != nil {
			var ok bool
			if err, ok = r.(*Error); !ok {
				panic(r)
			}
			p.depth = depth
			p.pendingExprs, p.pendingItems = p.pendingExprs[:0], p.pendingItems[:0]
		}
	}()
	rule()
	return nil
}

// expected fails at the current token.
func (p *parser) expected(what string) { panic(p.syntaxError(what)) }

func (p *parser) syntaxError(what string) *Error {
	err := Error{Offset: p.tok.start, Reason: "expected " + what + ", found " + p.describeToken()}
	if p.at(tInvalid) {
		err = p.tok.err()
	} else if p.atBatchEnd() {
		err.Offset, err.Cause = p.prevEnd, CauseTruncated
	}
	return &err
}

// describeToken names the token for a message. A literal may be a password or
// row data, so its text is never shown.
func (p *parser) describeToken() string {
	const longest = 40
	switch p.tok.kind {
	case tEOF:
		return "the end of the text"
	case tGo:
		return "GO"
	case tString:
		return "a string"
	case tInteger, tNumber, tBinary:
		return "a number"
	case tQuoted:
		return "a quoted name"
	}
	if len(p.text()) > longest {
		return "a long name"
	}
	return strconv.Quote(p.text())
}

func (p *parser) want(k kind) {
	if p.tok.kind != k {
		p.expected(kindText[k])
	}
	p.next()
}

func (p *parser) wantWord(word string) {
	if !p.acceptWord(word) {
		p.expected(word)
	}
}

func (p *parser) skipSemicolons() {
	for p.accept(tSemicolon) {
		continue
	}
}

// enter and leave bracket every rule that can reach itself.
func (p *parser) enter() {
	if p.depth++; p.depth > MaxNesting {
		panic(p.limitError("nested more than %d levels deep", MaxNesting))
	}
}

func (p *parser) leave() { p.depth-- }

// link counts one more level of a left-leaning chain.
func (p *parser) link() {
	if p.chain++; p.chain > MaxChain {
		panic(p.limitError("more than %d operators in one statement", MaxChain))
	}
}

func (p *parser) limitError(format string, limit int) *Error {
	return &Error{Offset: p.tok.start, Cause: CauseLimit, Reason: fmt.Sprintf(format, limit)}
}

// commaList parses one or more items separated by commas.
func commaList[T any](p *parser, item func() T) []T {
	list := []T{item()}
	for p.accept(tComma) {
		list = append(list, item())
	}
	return list
}

// parenList parses a commaList in parentheses.
func parenList[T any](p *parser, item func() T) []T {
	p.want(tOpen)
	list := commaList(p, item)
	p.want(tClose)
	return list
}

// slab hands out values from chunks that grow with the script, so that a small
// script wastes little and a large one allocates seldom.
type slab[T any] struct {
	free []T
	used int
}

// one returns a slice of exactly one new value.
func (s *slab[T]) one(value T) []T {
	if len(s.free) == 0 {
		s.free = slices.Grow([]T(nil), min(s.used/3+2, 128))
		s.free = s.free[:cap(s.free)]
		s.used += len(s.free)
	}
	slot := s.free[:1:1]
	slot[0], s.free = value, s.free[1:]
	return slot
}

func (s *slab[T]) new(value T) *T { return &s.one(value)[0] }

// stack holds the items of the lists being parsed, innermost last.
type stack[T any] []T

func (s *stack[T]) push(item T) { *s = append(*s, item) }

// popFrom removes and returns the items pushed since the stack had length mark.
func (s *stack[T]) popFrom(mark int) []T {
	if len(*s) == mark {
		return nil
	}
	list := slices.Clone((*s)[mark:])
	*s = (*s)[:mark]
	return list
}
