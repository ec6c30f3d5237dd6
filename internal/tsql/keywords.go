package tsql

import "strings"

const (
	keywordSlots   = 1024
	longestKeyword = len("RECONFIGURE")
)

type keyword struct {
	text string
	kind kind
}

// keywords is an open-addressed hash table, which unlike a map needs no
// upper-case copy of the word it looks up.
var keywords = func() (table [keywordSlots]keyword) {
	add := func(text string, k kind) {
		slot := keywordHash(text)
		for table[slot].text != "" {
			slot = (slot + 1) % keywordSlots
		}
		table[slot] = keyword{text, k}
	}
	for k := tWord + 1; int(k) < len(kindText); k++ {
		add(kindText[k], k)
	}
	add("EXECUTE", kExec)
	return table
}()

func keywordHash(word string) uint {
	const lower = 'a' - 'A'
	first, second, final := uint(word[0]|lower), uint(word[1]|lower), uint(word[len(word)-1]|lower)
	return (first*211 + second*37 + final*11 + uint(len(word))*101) % keywordSlots
}

// wordKind returns the keyword that word spells, or tWord.
func wordKind(word string) kind {
	if len(word) < 2 || len(word) > longestKeyword {
		return tWord
	}
	for slot := keywordHash(word); keywords[slot].text != ""; slot = (slot + 1) % keywordSlots {
		if spells(word, keywords[slot].text) {
			return keywords[slot].kind
		}
	}
	return tWord
}

// spells reports whether word is the upper-case ASCII keyword, in any case.
func spells(word, upper string) bool {
	if len(word) != len(upper) {
		return false
	}
	for i := range len(word) {
		if c := word[i]; c != upper[i] && (c < 'a' || c > 'z' || c-('a'-'A') != upper[i]) {
			return false
		}
	}
	return true
}

// wordSet is a set of upper-case words.
type wordSet map[string]bool

func newWordSet(words string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

func (s wordSet) has(word string) bool { return s[strings.ToUpper(word)] }

// otherReserved lists the words SQL Server reserves that the grammar can tell
// from a name by position, and so accepts as one.
var otherReserved = newWordSet(`AUTHORIZATION BROWSE CASCADE CLUSTERED COALESCE COLUMN COMPUTE CONTAINS
	CONTAINSTABLE CONVERT CURRENT CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER CURSOR DATABASE
	DISK DISTRIBUTED DOUBLE DUMP ERRLVL EXIT EXTERNAL FILE FILLFACTOR FREETEXT FREETEXTTABLE FUNCTION IDENTITY
	IDENTITY_INSERT IDENTITYCOL KEY LOAD NATIONAL NOCHECK NONCLUSTERED NULLIF OF OFF OFFSETS OPENDATASOURCE
	OPENQUERY OPENROWSET OPENXML PERCENT PLAN PRECISION PROC PROCEDURE PUBLIC READ REFERENCES REPLICATION RESTRICT
	ROWCOUNT ROWGUIDCOL RULE SCHEMA SECURITYAUDIT SEMANTICKEYPHRASETABLE SEMANTICSIMILARITYDETAILSTABLE
	SEMANTICSIMILARITYTABLE SESSION_USER STATISTICS SYSTEM_USER TEXTSIZE TRAN TRANSACTION TRIGGER TRY_CONVERT
	TSEQUAL USER VARYING VIEW`)

// IsReserved reports whether SQL Server reserves word, so that it is a name only when quoted.
func IsReserved(word string) bool { return wordKind(word) != tWord || otherReserved.has(word) }
