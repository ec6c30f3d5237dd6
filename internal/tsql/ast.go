// Package tsql parses Transact-SQL.
//
// Parse never fails as a whole. A statement it cannot read becomes an
// *Unparsed node, and parsing resumes at the next statement, also inside a
// procedure body.
//
// Identifiers in the tree are unquoted and keep their letter case; compare them
// with strings.EqualFold. Variables keep their "@". Fields that hold keywords
// (options, hints) are upper case. Optional children are nil when absent. Strings
// in the tree share memory with the source text.
package tsql

import "strings"

// Span is a half-open range of byte offsets into the parsed text.
type Span struct{ Start, End int32 }

// Pos returns the span itself, which makes every struct that embeds one a Node.
func (s Span) Pos() Span { return s }

// Text returns the part of src that the span covers.
func (s Span) Text(src string) string { return src[s.Start:s.End] }

// Contains reports whether inner lies wholly within s.
func (s Span) Contains(inner Span) bool { return s.Start <= inner.Start && inner.End <= s.End }

// Node is any part of the tree. Nodes are always pointers.
type Node interface{ Pos() Span }

// Stmt is a statement. Its span leaves out the closing semicolon.
type Stmt interface {
	Node
	stmtNode()
}

// Expr is a scalar expression or a predicate.
type Expr interface {
	Node
	exprNode()
}

// Source is an item of a FROM clause or the target of a data change.
type Source interface {
	Node
	sourceNode()
}

// QueryBody is a *QuerySpec, a *SetOp or a parenthesised *Query.
type QueryBody interface {
	Node
	queryNode()
}

// Script is a parsed file or module definition.
type Script struct {
	Span
	Source   string
	Batches  []*Batch    // batches with no statement are left out
	Comments []Span      // in source order, with their delimiters
	Unparsed []*Unparsed // every *Unparsed in the tree, in source order
	// Statements counts statements at any depth, unparsed ones included.
	Statements int
	// QuotedStrings is set if the script leaves QUOTED_IDENTIFIER OFF, so that "text" is a string.
	QuotedStrings bool
}

// Batch is the text between two GO lines. Variables live for one batch.
type Batch struct {
	Span
	Stmts  []Stmt
	Repeat int // n of "GO n", otherwise 1
}

// Name is an object name of one to four parts. Omitted parts are empty.
// Object starts with "#" for a temporary table and "@" for a variable.
type Name struct {
	Span
	Server, Database, Schema, Object string
}

// IsZero reports whether there is no name.
func (n Name) IsZero() bool { return n.Object == "" }

// IsTemp reports whether n names a local or global temporary object.
func (n Name) IsTemp() bool { return strings.HasPrefix(n.Object, "#") }

// IsVariable reports whether n names a table, cursor or procedure-name variable.
func (n Name) IsVariable() bool { return strings.HasPrefix(n.Object, "@") }

// String joins the parts with dots, unquoted, for messages.
func (n Name) String() string { return n.join(func(part string) string { return part }) }

// Quoted joins the parts with dots, each in brackets, for use in T-SQL.
func (n Name) Quoted() string { return n.join(QuoteName) }

func (n Name) join(quote func(string) string) string {
	prefix := ""
	for _, part := range [...]string{n.Server, n.Database, n.Schema} {
		if part != "" {
			prefix += quote(part) + "."
		} else if prefix != "" {
			prefix += "."
		}
	}
	return prefix + quote(n.Object)
}

// DataType is a built-in, alias or table type.
type DataType struct {
	Span
	Schema string
	// Name is as written, except that spellings of several words
	// ("double precision") become the usual name ("float").
	Name string
	Args []string // length or precision and scale, as written; "max" in any case
}

// Option is one entry of an option list, a table hint or a query hint:
// READPAST, INDEX(ix), DROP_EXISTING = ON, EXECUTE AS OWNER, MAXDOP 1.
type Option struct {
	Span
	Name string // upper case; the first word only
	// Value is the rest without "=", outer parentheses or quotes: "ix", "ON",
	// "AS OWNER", "1". ON and OFF are upper case; all else is as written.
	Value string
}

// Options is a list of options or hints.
type Options []Option

// Get returns the value of the option with the given upper-case name.
func (o Options) Get(name string) (value string, ok bool) {
	for _, option := range o {
		if option.Name == name {
			return option.Value, true
		}
	}
	return "", false
}

// Has reports whether the option with the given upper-case name is listed.
func (o Options) Has(name string) bool {
	_, ok := o.Get(name)
	return ok
}

// On reports whether the option is listed bare or set to ON.
func (o Options) On(name string) bool {
	value, ok := o.Get(name)
	return ok && (value == "" || value == "ON")
}

// Cause classifies why text could not be parsed.
type Cause uint8

// The causes of an Error.
const (
	CauseSyntax    Cause = iota
	CauseTruncated       // a string, name, comment or block is never closed
	CauseEncoding        // a NUL or undecodable byte outside comments and strings
	CauseLimit           // past MaxNesting, MaxChain or MaxSize
)

// Error says where and why parsing failed. Reason never quotes a literal.
type Error struct {
	Offset int32
	Cause  Cause
	Reason string
}

func (e *Error) Error() string { return e.Reason }

// Unparsed is text that could not be read as a statement. Its span is the text
// that was skipped, which is empty for a missing END; Err.Offset is where reading
// failed. It is also an Expr, as the condition of an If or While.
type Unparsed struct {
	Span
	Err Error
}

// Passed is a statement that was recognised but has no bearing on schema or
// data flow, such as GRANT, BACKUP or CREATE LOGIN.
type Passed struct {
	Span
	Kind string // its leading keywords: "GRANT", "ALTER DATABASE"
}
