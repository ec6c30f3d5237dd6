package tsql

import (
	"fmt"
	"strings"
)

const nameParts = 4

// ParseName splits a name of one to four parts, as OBJECT_ID and sp_rename do
// their argument. Unlike in a statement, a part needs no quotes to hold a space
// or be a reserved word. The error is an *Error.
func ParseName(text string) (Name, error) {
	parts := make([]string, 0, nameParts)
	for rest := text; ; rest = rest[1:] {
		part, after, ok := cutNamePart(strings.TrimSpace(rest))
		if !ok || after == "" && part == "" {
			return Name{}, &Error{Reason: "not a name such as dbo.Orders or [dbo].[Order Details]"}
		}
		if parts = append(parts, part); len(parts) > nameParts {
			return Name{}, &Error{Reason: fmt.Sprintf("a name has at most %d parts", nameParts)}
		}
		if rest = after; rest == "" {
			return nameOf(Span{0, clampOffset(len(text))}, parts), nil
		}
	}
}

// cutNamePart returns the first part of a name, and the rest from its dot on.
func cutNamePart(text string) (part, rest string, ok bool) {
	if !strings.HasPrefix(text, "[") && !strings.HasPrefix(text, `"`) {
		part, _, _ = strings.Cut(text, ".")
		return strings.TrimSpace(part), text[len(part):], !strings.ContainsAny(part, "[]\"';,\x00\r\n\uFFFD")
	}
	l := lexer{src: text}
	if l.scanASCII(0); !l.at(tQuoted) {
		return "", "", false
	}
	rest = strings.TrimSpace(text[l.tok.end:])
	return l.value(), rest, rest == "" || rest[0] == '.'
}

// LeadingName is the name with which T-SQL text begins, or the zero Name.
func LeadingName(text string) (name Name) {
	p := newParser(lexer{src: text[:min(len(text), MaxSize)], comments: new([]Span)})
	_ = p.try(func() { name = p.name() })
	return name
}
