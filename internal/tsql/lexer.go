package tsql

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	byteOrderMark  = '\uFEFF'
	zeroWidthSpace = '\u200B'
	// lineBreaks includes the byte order mark, which starts each of several
	// concatenated files whether or not the one before it ended its last line.
	lineBreaks = "\r\n" + string(byteOrderMark)
	// longestPlaceholder bounds the search for the end of $(name); a name is a sysname.
	longestPlaceholder = 128
)

// lexer reads tokens on demand. A copy of it looks ahead.
type lexer struct {
	src      string
	tok      token
	prevEnd  int32 // where the token before tok ends
	comments *[]Span
	// quotedStrings is SET QUOTED_IDENTIFIER OFF: "text" is a string.
	quotedStrings bool
}

// Classes of ASCII bytes, as bits.
const (
	classSpace uint8 = 1 << iota
	classLetter
	classDigit
	classHex
	classWord // may continue a word
)

var classes = func() (table [256]uint8) {
	mark := func(class uint8, chars string) {
		for i := range len(chars) {
			table[chars[i]] |= class
		}
	}
	mark(classSpace, " \t\n\v\f\r\x1a") // Ctrl-Z ends files joined by "copy"
	mark(classLetter|classWord, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_")
	mark(classDigit|classHex|classWord, "0123456789")
	mark(classHex, "ABCDEFabcdef")
	mark(classWord, "@")
	return table
}()

// skipClass returns the offset of the first byte from i on that is not of the class.
func skipClass(src string, i int, class uint8) int {
	for i < len(src) && classes[src[i]]&class != 0 {
		i++
	}
	return i
}

// byteAt returns src[i], or 0 past the end.
func byteAt(src string, i int) byte {
	if i < len(src) {
		return src[i]
	}
	return 0
}

func (l *lexer) emit(k kind, start, end int) {
	l.tok = token{start: int32(start), end: int32(end), kind: k}
}

func (l *lexer) emitInvalid(f fault, start, end int) {
	l.emit(tInvalid, start, end)
	l.tok.fault = f
}

// next moves to the next token, noting the comments it passes.
func (l *lexer) next() {
	src, i := l.src, int(l.tok.end)
	l.prevEnd = l.tok.end
	for {
		i = skipClass(src, i, classSpace)
		if i >= len(src) {
			l.emit(tEOF, len(src), len(src))
			return
		}
		switch c := src[i]; {
		case classes[c]&classLetter != 0:
			if (c == 'N' || c == 'n') && byteAt(src, i+1) == '\'' {
				l.scanQuoted(tString, i, i+2, '\'')
			} else {
				l.scanWord(i)
			}
		case c == '-' && byteAt(src, i+1) == '-':
			i = l.noteComment(i, lineEnd(src, i))
			continue
		case c == '/' && byteAt(src, i+1) == '*':
			if end, closed := blockCommentEnd(src, i); closed {
				i = l.noteComment(i, end)
				continue
			}
			l.emitInvalid(faultOpenComment, i, len(src))
		case c < utf8.RuneSelf:
			l.scanASCII(i)
		default:
			r, size := utf8.DecodeRuneInString(src[i:])
			if isWideSpace(r) {
				i += size
				continue
			}
			l.scanWide(r, i, i+size)
		}
		return
	}
}

func isWideSpace(r rune) bool {
	return unicode.IsSpace(r) || r == byteOrderMark || r == zeroWidthSpace
}

// noteComment records a comment once, however often look-ahead passes it, and returns its end.
func (l *lexer) noteComment(start, end int) int {
	if seen := *l.comments; len(seen) == 0 || int(seen[len(seen)-1].Start) < start {
		*l.comments = append(seen, Span{int32(start), int32(end)})
	}
	return end
}

func lineEnd(src string, i int) int {
	for i < len(src) && src[i] != '\n' && src[i] != '\r' {
		i++
	}
	return i
}

// blockCommentEnd finds the end of the comment at i. Block comments nest.
func blockCommentEnd(src string, i int) (end int, closed bool) {
	depth := 1
	for i += 2; ; {
		star := strings.IndexByte(src[i:], '*')
		if star < 0 {
			return len(src), false
		}
		opens := star > 0 && src[i+star-1] == '/'
		i += star + 1
		if opens {
			depth++
		} else if byteAt(src, i) == '/' {
			i++
			if depth--; depth == 0 {
				return i, true
			}
		}
	}
}

func (l *lexer) scanASCII(i int) {
	src := l.src
	switch c := src[i]; c {
	case '\'':
		l.scanQuoted(tString, i, i+1, '\'')
	case '[':
		l.scanQuoted(tQuoted, i, i+1, ']')
	case '"':
		if l.quotedStrings {
			l.scanQuoted(tString, i, i+1, '"')
		} else {
			l.scanQuoted(tQuoted, i, i+1, '"')
		}
	case '@', '#':
		l.scanWord(i)
	case '$':
		if !l.scanMoney(i, i+1) {
			l.scanWord(i)
		}
	case '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
		l.scanNumber(i)
	case '.':
		if classes[byteAt(src, i+1)]&classDigit != 0 {
			l.scanNumber(i)
		} else {
			l.emit(tDot, i, i+1)
		}
	case 0:
		l.emitInvalid(faultNUL, i, i+1)
	default:
		l.scanSymbol(i)
	}
}

// scanWide scans a token that starts with a character outside ASCII.
func (l *lexer) scanWide(r rune, start, end int) {
	switch {
	case isWordRune(r):
		l.scanWord(start)
	case !unicode.Is(unicode.Sc, r) || !l.scanMoney(start, end):
		l.emitInvalid(faultCharacter, start, end)
	}
}

// isWordRune counts an undecodable byte as part of a word, so that the whole word is reported.
func isWordRune(r rune) bool {
	return r == utf8.RuneError || unicode.In(r, unicode.Letter, unicode.Mark, unicode.Nd, unicode.Nl, unicode.Pc)
}

// scanWord scans a keyword, a plain name or a variable.
func (l *lexer) scanWord(start int) {
	src := l.src
	end := skipClass(src, start, classWord)
	if c := byteAt(src, end); c == '$' || c == '#' || c >= utf8.RuneSelf {
		end = unusualWordEnd(src, end)
		if isUndecodable(src[start:end]) {
			l.emitInvalid(faultUndecodable, start, end)
			return
		}
	}
	word := src[start:end]
	if word[0] == '@' {
		l.emit(tVariable, start, end)
		return
	}
	l.emit(wordKind(word), start, end)
	if spells(word, "GO") {
		l.scanGo()
	}
}

// unusualWordEnd continues a word through "$", "#", placeholders and non-ASCII letters.
func unusualWordEnd(src string, i int) int {
	for i < len(src) {
		r, size := utf8.DecodeRuneInString(src[i:])
		switch {
		case r == '$' || r == '#':
			size += placeholderLen(src[i:])
		case r < utf8.RuneSelf || !isWordRune(r):
			return i
		}
		i = skipClass(src, i+size, classWord)
	}
	return i
}

// placeholderLen returns the length after the sigil of the deployment
// placeholder that starts s, $(name), ${name} or #{name}, or 0 if there is none.
func placeholderLen(s string) int {
	var closer byte
	switch {
	case strings.HasPrefix(s, "$("):
		closer = ')'
	case byteAt(s, 1) == '{':
		closer = '}'
	default:
		return 0
	}
	for i := 2; i < min(len(s), longestPlaceholder+3); i++ {
		switch c := s[i]; {
		case c == closer && i > 2:
			return i
		case classes[c]&classWord == 0 && c < utf8.RuneSelf && c != '.' && c != '-' && c != ':':
			return 0
		}
	}
	return 0
}

func isUndecodable(text string) bool { return strings.ContainsRune(text, utf8.RuneError) }

// scanGo turns the word GO into a batch separator if it is alone on its line,
// but for a count, a semicolon and comments.
func (l *lexer) scanGo() {
	if !l.startsLine() {
		return
	}
	src := l.src
	end := int(l.tok.end)
	if i := skipBlanks(src, end); classes[byteAt(src, i)]&classDigit != 0 {
		end = skipClass(src, i, classDigit)
	}
	if i := skipBlanks(src, end); byteAt(src, i) == ';' {
		end = i + 1
	}
	i := skipBlanks(src, end)
	for strings.HasPrefix(src[i:], "/*") {
		after, _ := blockCommentEnd(src, i)
		if strings.ContainsAny(src[i:after], lineBreaks) {
			i = len(src)
			break
		}
		i = skipBlanks(src, after)
	}
	r, _ := utf8.DecodeRuneInString(src[i:])
	if i == len(src) || strings.ContainsRune(lineBreaks, r) || strings.HasPrefix(src[i:], "--") {
		l.tok.kind, l.tok.end = tGo, int32(end)
	}
}

// skipBlanks skips white space within a line.
func skipBlanks(src string, i int) int {
	rest := strings.TrimLeftFunc(src[i:], func(r rune) bool {
		blank := isWideSpace(r) || r < utf8.RuneSelf && classes[r]&classSpace != 0
		return blank && !strings.ContainsRune(lineBreaks, r)
	})
	return len(src) - len(rest)
}

// startsLine reports whether the current token is the first on its line.
func (l *lexer) startsLine() bool {
	return l.prevEnd == 0 || strings.ContainsAny(l.src[l.prevEnd:l.tok.start], lineBreaks)
}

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

var (
	punctuation = [utf8.RuneSelf]kind{
		',': tComma, '(': tOpen, ')': tClose, ';': tSemicolon, '=': tEquals,
		'{': tOpenBrace, '}': tCloseBrace, ':': tColon, '!': tBang,
	}
	operators = [utf8.RuneSelf]Op{
		'+': OpAdd, '-': OpSub, '*': OpMul, '/': OpDiv, '%': OpMod,
		'&': OpBitAnd, '|': OpBitOr, '^': OpBitXor, '~': OpBitNot, '<': OpLt, '>': OpGt,
	}
	doubledOperators = [utf8.RuneSelf]Op{'<': OpShiftLeft, '>': OpShiftRight, '|': OpConcat}
)

// scanSymbol scans punctuation or an operator. "<=", "<>" and "!=" are two
// tokens each, since SQL Server allows space inside them.
func (l *lexer) scanSymbol(start int) {
	c, end := l.src[start], start+1
	doubled := byteAt(l.src, end) == c
	k, op := punctuation[c], operators[c]
	switch {
	case k == tColon && doubled:
		k, end = tScope, end+1
	case k != tEOF:
	case op == OpNone:
		k = tInvalid
	default:
		k = tOperator
		if doubled && doubledOperators[c] != OpNone {
			op, end = doubledOperators[c], end+1
		}
		if byteAt(l.src, end) == '=' && !op.IsComparison() {
			k, end = tAssign, end+1
		} else if op == OpMul {
			k = tStar
		}
	}
	l.emit(k, start, end)
	l.tok.op = op
}
