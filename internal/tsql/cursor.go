package tsql

import (
	"slices"
	"strings"
)

// The methods in this file test and consume tokens. None of them fails, so they
// also serve a copy of the lexer that is looking ahead.

func (l *lexer) at(k kind) bool { return l.tok.kind == k }

func (l *lexer) text() string { return l.src[l.tok.start:l.tok.end] }

func (l *lexer) tokenSpan() Span { return Span{l.tok.start, l.tok.end} }

// from returns the span from start to the end of the last token consumed.
func (l *lexer) from(start int32) Span { return Span{start, l.prevEnd} }

// peek returns a lexer that is one token ahead.
func (l *lexer) peek() lexer {
	ahead := *l
	ahead.next()
	return ahead
}

func (l *lexer) nextIs(k kind) bool { return l.peek().tok.kind == k }

func (l *lexer) nextIsWord(words ...string) bool {
	ahead := l.peek()
	return ahead.isAny(words...)
}

func (l *lexer) accept(k kind) bool {
	if l.tok.kind != k {
		return false
	}
	l.next()
	return true
}

// atWord reports whether the token is an unquoted word, keyword or not.
func (l *lexer) atWord() bool { return l.tok.kind >= tWord }

// atName reports whether the token can be an identifier.
func (l *lexer) atName() bool { return l.tok.kind == tWord || l.tok.kind == tQuoted }

func (l *lexer) atBatchEnd() bool { return l.tok.kind <= tGo }

func (l *lexer) atOperator(op Op) bool { return l.tok.kind == tOperator && l.tok.op == op }

func (l *lexer) atSign() bool { return l.atOperator(OpSub) || l.atOperator(OpAdd) }

// is reports whether the token is the given upper-case word.
func (l *lexer) is(word string) bool {
	return int(l.tok.end-l.tok.start) == len(word) && spells(l.text(), word)
}

func (l *lexer) isAny(words ...string) bool { return slices.ContainsFunc(words, l.is) }

func (l *lexer) acceptWord(word string) bool {
	if !l.is(word) {
		return false
	}
	l.next()
	return true
}

func (l *lexer) acceptAny(words ...string) bool { return slices.ContainsFunc(words, l.acceptWord) }

// acceptPhrase consumes the words if all of them follow, in order.
func (l *lexer) acceptPhrase(words ...string) bool {
	if !l.is(words[0]) {
		return false
	}
	ahead := *l
	for _, word := range words {
		if !ahead.acceptWord(word) {
			return false
		}
	}
	*l = ahead
	return true
}

func (l *lexer) atPhrase(words ...string) bool {
	ahead := *l
	return ahead.acceptPhrase(words...)
}

// take consumes the token and returns its text.
func (l *lexer) take() string {
	text := l.text()
	l.next()
	return text
}

// takeValue consumes the token and returns its value.
func (l *lexer) takeValue() string {
	value := l.value()
	l.next()
	return value
}

// value returns the token's text, decoded if it is a string or a quoted name.
func (l *lexer) value() string {
	tok, text := l.tok, l.text()
	switch tok.kind {
	case tQuoted:
		body, closer := text[1:len(text)-1], text[len(text)-1:]
		if tok.escaped {
			return strings.ReplaceAll(body, closer+closer, closer)
		}
		return body
	case tString:
		quote := text[len(text)-1]
		body := text[1 : len(text)-1]
		if text[0] != quote {
			body = body[1:]
		}
		if tok.escaped || hasContinuation(body) {
			return decodeString(body, quote)
		}
		return body
	}
	return text
}

func hasContinuation(body string) bool {
	return strings.IndexByte(body, '\\') >= 0 && (strings.Contains(body, "\\\n") || strings.Contains(body, "\\\r\n"))
}
