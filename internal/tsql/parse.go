package tsql

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Limits on input. Text past one is unparsed, with CauseLimit.
const (
	// MaxSize is the length of a script in bytes.
	MaxSize = 1 << 30
	// MaxNesting is how deep blocks, parentheses, subqueries and CASE may nest, in all.
	MaxNesting = 1000
	// MaxChain is how many operators, joins and set operators one statement may
	// hold, and how many arms an ELSE IF chain. It bounds the depth of the tree.
	MaxChain = 100_000
	// MaxUnparsed is how many statements may fail before the rest of a script is given up.
	MaxUnparsed = 1000
)

// Parse parses a script.
func Parse(text string) *Script {
	script := &Script{Span: Span{0, clampOffset(len(text))}, Source: text}
	if len(text) > MaxSize {
		refused := &Unparsed{script.Span, errTooLarge}
		script.Batches = []*Batch{{Span: script.Span, Stmts: []Stmt{refused}, Repeat: 1}}
		script.Unparsed, script.Statements = []*Unparsed{refused}, 1
		return script
	}
	p := newParser(text, &script.Comments)
	for !p.at(tEOF) {
		if batch := p.batch(); batch != nil {
			script.Batches = append(script.Batches, batch)
		}
	}
	script.Unparsed, script.Statements = p.unparsed, p.statementCount
	return script
}

// ParseExpr parses one expression or predicate, such as an index filter or a
// constraint's definition. The error is an *Error.
func ParseExpr(text string) (Expr, error) { return parseWhole(text, (*parser).expr) }

// ParseName parses a name of one to four parts, such as the argument of
// OBJECT_ID or sp_rename, where a reserved word needs no quotes. The error is an *Error.
func ParseName(text string) (Name, error) {
	return parseWhole(text, func(p *parser) Name {
		if p.atWord() || p.is("GO") {
			p.tok.kind = tWord
		}
		return p.nameOrVariable()
	})
}

var errTooLarge = Error{Cause: CauseLimit, Reason: fmt.Sprintf("the text is longer than %d bytes", MaxSize)}

func clampOffset(n int) int32 { return int32(min(n, math.MaxInt32)) }

// parseWhole applies one rule of the grammar to all of text.
func parseWhole[T any](text string, rule func(*parser) T) (T, error) {
	var result, zero T
	if len(text) > MaxSize {
		err := errTooLarge
		return zero, &err
	}
	p := newParser(text, new([]Span))
	if err := p.try(func() {
		result = rule(p)
		if !p.at(tEOF) {
			p.expected("the end of the text")
		}
	}); err != nil {
		return zero, err
	}
	return result, nil
}

func (p *parser) batch() *Batch {
	p.skipSemicolons()
	p.batchStart = p.tok.start
	var stmts []Stmt
	for !p.atBatchEnd() {
		stmts = append(stmts, p.statement())
	}
	batch := Batch{Span: p.from(p.batchStart), Stmts: stmts, Repeat: 1}
	if p.at(tGo) {
		count := strings.TrimFunc(p.take(), func(r rune) bool { return r < '0' || r > '9' })
		if n, err := strconv.Atoi(count); err == nil {
			batch.Repeat = n
		}
	}
	if len(stmts) == 0 {
		return nil
	}
	return &batch
}
