package tsql

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// Lines turns byte offsets into line and column numbers. LF, CRLF and a lone CR
// each end a line. The index is built on first use, and is safe for concurrent use.
type Lines struct {
	text   string
	once   sync.Once
	starts []int32

	// strides are the offsets of every stride-th character, so that a very long line need not be counted from its start.
	strides     []int32
	stridesOnce sync.Once
}

const stride = 1024

// NewLines returns the line index of text.
func NewLines(text string) *Lines { return &Lines{text: text} }

func (l *Lines) index() []int32 {
	l.once.Do(func() {
		text := l.text
		l.starts = make([]int32, 1, strings.Count(text, "\n")+1)
		for i := range len(text) {
			if c := text[i]; c == '\n' || c == '\r' && !strings.HasPrefix(text[i+1:], "\n") {
				l.starts = append(l.starts, int32(i+1))
			}
		}
	})
	return l.starts
}

// Line returns the line of a byte offset, counted from 1.
func (l *Lines) Line(offset int32) int {
	line, _ := slices.BinarySearch(l.index(), max(offset, 0)+1)
	return line
}

// Position returns the line and column of a byte offset, both counted from 1.
// Columns count characters.
func (l *Lines) Position(offset int32) (line, column int) {
	offset = min(max(offset, 0), int32(len(l.text)))
	line = l.Line(offset)
	start := l.starts[line-1]
	if offset-start > 4*stride {
		return line, l.charactersBefore(offset) - l.charactersBefore(start) + 1
	}
	return line, utf8.RuneCountInString(l.text[start:offset]) + 1
}

func (l *Lines) charactersBefore(offset int32) int {
	l.stridesOnce.Do(func() {
		count := 0
		for at := range l.text {
			if count%stride == 0 {
				l.strides = append(l.strides, int32(at))
			}
			count++
		}
	})
	next, _ := slices.BinarySearch(l.strides, offset+1)
	return (next-1)*stride + utf8.RuneCountInString(l.text[l.strides[next-1]:offset])
}

// Span returns the extent of a line without its line break. It is empty for a
// line that does not exist.
func (l *Lines) Span(line int) Span {
	starts := l.index()
	if line < 1 || line > len(starts) {
		return Span{}
	}
	start, rest := starts[line-1], l.text
	if line < len(starts) {
		rest = rest[:starts[line]]
	}
	return Span{start, start + int32(len(strings.TrimRight(rest[start:], "\r\n")))}
}

// Text returns a line without its line break.
func (l *Lines) Text(line int) string { return l.Span(line).Text(l.text) }
