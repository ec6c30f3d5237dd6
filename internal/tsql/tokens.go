package tsql

import "iter"

// TokenKind is the class of a Token.
type TokenKind uint8

// The classes of token.
const (
	TokenWord       TokenKind = iota // a keyword or plain name
	TokenQuotedName                  // [name] or "name"
	TokenVariable
	TokenString
	TokenNumber
	TokenBinary
	TokenSymbol // punctuation or an operator; "<=", "<>" and "!=" are two symbols each
	TokenComment
	TokenGo      // a batch separator with its count
	TokenInvalid // a stray character, or an unclosed string, name or comment up to the end of the text
)

// Token is a lexical unit of a script.
type Token struct {
	Span
	Kind TokenKind
}

// Tokens yields the tokens and comments of text in order. Only white space lies
// between them. Text past MaxSize is one invalid token.
func Tokens(text string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		var comments []Span
		l := lexer{src: text[:min(len(text), MaxSize)], comments: &comments}
		for {
			l.next()
			for _, comment := range comments {
				if !yield(Token{comment, TokenComment}) {
					return
				}
			}
			comments = comments[:0]
			if l.tok.kind == tEOF {
				break
			}
			if !yield(Token{l.tokenSpan(), l.tok.kind.class()}) {
				return
			}
		}
		if len(text) > MaxSize {
			yield(Token{Span{MaxSize, clampOffset(len(text))}, TokenInvalid})
		}
	}
}

func (k kind) class() TokenKind {
	switch k {
	case tQuoted:
		return TokenQuotedName
	case tVariable:
		return TokenVariable
	case tString:
		return TokenString
	case tInteger, tNumber:
		return TokenNumber
	case tBinary:
		return TokenBinary
	case tGo:
		return TokenGo
	case tInvalid:
		return TokenInvalid
	}
	if k >= tWord {
		return TokenWord
	}
	return TokenSymbol
}
