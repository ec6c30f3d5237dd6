package tsql

import "strings"

// QuoteName returns name as a bracketed identifier, as QUOTENAME does.
func QuoteName(name string) string {
	return "[" + strings.ReplaceAll(name, "]", "]]") + "]"
}

// A backslash before a line break is a line continuation, and SQL Server drops
// both. Putting a continuation between the two keeps them.
var stringEscaper = strings.NewReplacer("'", "''", "\\\n", "\\\\\n\n", "\\\r\n", "\\\\\r\n\r\n")

// QuoteString returns value as one Unicode string literal, N'value'.
func QuoteString(value string) string {
	return "N'" + stringEscaper.Replace(value) + "'"
}

// continuation returns the length of the line continuation that starts s, or 0.
func continuation(s string) int {
	switch {
	case strings.HasPrefix(s, "\\\n"):
		return 2
	case strings.HasPrefix(s, "\\\r\n"):
		return 3
	}
	return 0
}

// decodeString returns the value of the text between a literal's quotes.
func decodeString(body string, quote byte) string {
	var value strings.Builder
	value.Grow(len(body))
	from := 0
	for i := 0; i < len(body); i++ {
		switch body[i] {
		case quote:
			value.WriteString(body[from:i])
			i++
			from = i
		case '\\':
			if n := continuation(body[i:]); n > 0 {
				value.WriteString(body[from:i])
				from = i + n
				i = from - 1
			}
		}
	}
	value.WriteString(body[from:])
	return value.String()
}

// SourceOffset maps a byte offset in a string literal's Value to the offset of
// the same byte in src, the text the literal was parsed from.
func (l *Literal) SourceOffset(src string, offset int) int32 {
	start, end := int(l.Start), int(l.End)
	if l.National {
		start++
	}
	quote := src[start]
	if quote == '[' {
		quote = ']'
	} else if quote != '\'' && quote != '"' { // a bare word passed as an argument
		return int32(min(start+offset, end))
	}
	start, end = start+1, end-1
	if end-start == len(l.Value) {
		return int32(min(start+offset, end))
	}
	for i := start; i < end; i++ {
		if src[i] == '\\' && quote != ']' {
			if n := continuation(src[i:end]); n > 0 {
				i += n - 1
				continue
			}
		}
		if offset == 0 {
			return int32(i)
		}
		offset--
		if src[i] == quote {
			i++
		}
	}
	return int32(end)
}
