package tsql

import (
	"strings"
	"unicode/utf8"
)

// scanQuoted scans a string or quoted name whose text starts at body.
func (l *lexer) scanQuoted(k kind, start, body int, closer byte) {
	src, escaped := l.src, false
	for i := body; ; i++ {
		n := strings.IndexByte(src[i:], closer)
		if n < 0 {
			if k == tString {
				l.emitInvalid(faultOpenString, start, len(src))
			} else {
				l.emitInvalid(faultOpenName, start, len(src))
			}
			return
		}
		i += n + 1
		if byteAt(src, i) == closer {
			escaped = true
			continue
		}
		if k == tQuoted && !isASCII(src[body:i]) && isUndecodable(src[body:i]) {
			l.emitInvalid(faultUndecodable, start, i)
			return
		}
		l.emit(k, start, i)
		l.tok.escaped = escaped
		return
	}
}

func isASCII(text string) bool {
	var bits byte
	for i := range len(text) {
		bits |= text[i]
	}
	return bits < utf8.RuneSelf
}

func (l *lexer) scanNumber(start int) {
	src := l.src
	if src[start] == '0' && byteAt(src, start+1)|('a'-'A') == 'x' {
		end := skipClass(src, start+2, classHex)
		for n := continuation(src[end:]); n > 0; n = continuation(src[end:]) {
			end = skipClass(src, end+n, classHex)
		}
		l.emit(tBinary, start, end)
		return
	}
	k, end := tInteger, skipClass(src, start, classDigit)
	if byteAt(src, end) == '.' {
		k, end = tNumber, skipClass(src, end+1, classDigit)
	}
	if c := byteAt(src, end); c == 'e' || c == 'E' {
		// SQL Server reads "1e" as a float, but "1ELSE" and "1END" are more likely meant as two tokens.
		if after := byteAt(src, end+1); after == '+' || after == '-' {
			k, end = tNumber, skipClass(src, end+2, classDigit)
		} else if classes[after]&classLetter == 0 {
			k, end = tNumber, skipClass(src, end+1, classDigit)
		}
	}
	l.emit(k, start, end)
}

// scanMoney scans an amount, if one follows the currency sign that ends at i.
func (l *lexer) scanMoney(start, i int) bool {
	i = skipBlanks(l.src, i)
	if c := byteAt(l.src, i); c == '-' || c == '+' {
		i++
	}
	digit := i
	if byteAt(l.src, i) == '.' {
		digit++
	}
	if classes[byteAt(l.src, digit)]&classDigit == 0 {
		return false
	}
	l.scanNumber(i)
	l.tok.kind, l.tok.start = tNumber, int32(start)
	return true
}
