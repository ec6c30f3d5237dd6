package tsql

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func addSamples(f *testing.F) {
	for _, sample := range append(allSamples(f), passedSamples...) {
		f.Add(sample)
	}
	f.Add("PRINT 1\nGO 2 -- a\n/* b /* c */ */\uFEFF[d\x00")
}

func FuzzTokens(f *testing.F) {
	addSamples(f)
	f.Fuzz(func(t *testing.T, text string) {
		var end int32
		blankUpTo := func(start int32) {
			if strings.ContainsFunc(text[end:start], func(r rune) bool { return r == 0 || r > ' ' && !isWideSpace(r) }) {
				t.Fatalf("%q belongs to no token", text[end:start])
			}
		}
		for token := range Tokens(text) {
			if token.Start < end || token.End <= token.Start {
				t.Fatalf("token %v after offset %d", token, end)
			}
			blankUpTo(token.Start)
			end = token.End
		}
		blankUpTo(int32(len(text)))
	})
}

func FuzzParse(f *testing.F) {
	addSamples(f)
	f.Fuzz(func(t *testing.T, text string) {
		for _, u := range parse(t, text).Unparsed {
			if u.Err.Offset < 0 || int(u.Err.Offset) > len(text) || u.Err.Reason == "" {
				t.Fatalf("bad error %+v", u.Err)
			}
		}
	})
}

// Quoted text reads back as itself, and each byte of a string maps to the same byte of the source.
func FuzzQuote(f *testing.F) {
	for _, seed := range []string{"", "it's", "a]b", "']; DROP TABLE t --", "a\\\nb", "\\\r\n", "\\\\\n", "\\", "\nGO\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		quoted := QuoteString(value)
		e, err := ParseExpr(quoted)
		literal, ok := e.(*Literal)
		if err != nil || !ok || literal.Value != value {
			t.Fatalf("%q reads back as %s, %v", quoted, dump(e), err)
		}
		for i := range len(value) {
			if at := literal.SourceOffset(quoted, i); quoted[at] != value[i] {
				t.Fatalf("byte %d of %q maps to %d", i, quoted, at)
			}
		}
		if value == "" || strings.ContainsRune(value, utf8.RuneError) {
			return // not a name
		}
		if name, err := ParseName(QuoteName(value)); err != nil || name.Object != value || name.Schema != "" {
			t.Fatalf("%q reads back as %+v, %v", QuoteName(value), name, err)
		}
	})
}
