package tsql

// LiteralKind is the type of a Literal.
type LiteralKind uint8

// The kinds of literal.
const (
	LitNull    LiteralKind = iota
	LitInteger             // digits only
	LitNumber              // decimal, float or money
	LitString              // 'text' or N'text'
	LitBinary              // 0x1F
	LitDefault             // the keyword DEFAULT in VALUES, SET or an argument
)

// Literal is a constant. A sign is a Unary around it.
type Literal struct {
	Span
	Kind     LiteralKind
	National bool   // N'text'
	Value    string // a string's decoded value; otherwise as written
}

// Variable is @name or @@name.
type Variable struct {
	Span
	Name string
}

// ColumnRef is a column, or a bare word such as the date part of DATEADD,
// $action or IDENTITYCOL.
type ColumnRef struct {
	Span
	Qualifier []string // the parts before Name: alias, or schema and table
	Name      string
}

// Table returns the alias or table that qualifies the column, or "".
func (c *ColumnRef) Table() string { return last(c.Qualifier) }

// Star is * or t.* in a select list, or the argument of COUNT(*).
type Star struct {
	Span
	Qualifier []string
}

// Table returns the alias or table that qualifies the star, or "".
func (s *Star) Table() string { return last(s.Qualifier) }

func last(parts []string) string {
	if len(parts) == 0 {
		return ""
	}
	return parts[len(parts)-1]
}

// Op is an operator.
type Op uint8

// The operators. "!=" is read as OpNe, "!<" as OpGe and "!>" as OpLe.
const (
	OpNone Op = iota // plain "=" in an assignment
	OpOr
	OpAnd
	OpNot
	OpEq
	OpNe
	OpLt
	OpLe
	OpGt
	OpGe
	OpDistinct    // IS DISTINCT FROM
	OpNotDistinct // IS NOT DISTINCT FROM
	OpAdd
	OpSub
	OpMul
	OpDiv
	OpMod
	OpBitAnd
	OpBitOr
	OpBitXor
	OpBitNot
	OpShiftLeft
	OpShiftRight
	OpConcat // ||
)

var opText = [...]string{
	OpNone: "", OpOr: "OR", OpAnd: "AND", OpNot: "NOT",
	OpEq: "=", OpNe: "<>", OpLt: "<", OpLe: "<=", OpGt: ">", OpGe: ">=",
	OpDistinct: "IS DISTINCT FROM", OpNotDistinct: "IS NOT DISTINCT FROM",
	OpAdd: "+", OpSub: "-", OpMul: "*", OpDiv: "/", OpMod: "%",
	OpBitAnd: "&", OpBitOr: "|", OpBitXor: "^", OpBitNot: "~",
	OpShiftLeft: "<<", OpShiftRight: ">>", OpConcat: "||",
}

// String returns the operator as T-SQL spells it.
func (o Op) String() string { return opText[o] }

// IsComparison reports whether o is one of = <> < <= > >=.
func (o Op) IsComparison() bool { return OpEq <= o && o <= OpGe }

// Binary is Left Op Right. Chains lean left: a+b+c is (a+b)+c.
type Binary struct {
	Span
	Op          Op
	Left, Right Expr
}

// Unary is NOT x, -x (OpSub), +x (OpAdd) or ~x.
type Unary struct {
	Span
	Op Op
	X  Expr
}

// Paren is (X).
type Paren struct {
	Span
	X Expr
}

// List is (a, b) or (), as in GROUPING SETS.
type List struct {
	Span
	Items []Expr
}

// IsNull is X IS [NOT] NULL.
type IsNull struct {
	Span
	X   Expr
	Not bool
}

// Between is X [NOT] BETWEEN Low AND High.
type Between struct {
	Span
	X, Low, High Expr
	Not          bool
}

// In is X [NOT] IN (List) or X [NOT] IN (Query).
type In struct {
	Span
	X     Expr
	List  []Expr
	Query *Query
	Not   bool
}

// Like is X [NOT] LIKE Pattern [ESCAPE Escape].
type Like struct {
	Span
	X, Pattern, Escape Expr
	Not                bool
}

// Exists is EXISTS (Query).
type Exists struct {
	Span
	Query *Query
}

// Subquery is (Query) used as a value.
type Subquery struct {
	Span
	Query *Query
}

// Quantified is ALL (Query), ANY (Query) or SOME (Query), the right side of a comparison.
type Quantified struct {
	Span
	All   bool
	Query *Query
}

// Case is a CASE expression. Operand is nil in the searched form.
type Case struct {
	Span
	Operand Expr
	Whens   []When
	Else    Expr
}

// When is one arm of a Case.
type When struct{ Cond, Then Expr }

// Cast is CAST, CONVERT, PARSE or one of their TRY_ forms.
type Cast struct {
	Span
	X     Expr
	Type  *DataType
	Style Expr // CONVERT's style or PARSE's culture
	Try   bool
}

// Call is a function call, including COALESCE, NULLIF, IIF, LEFT and a
// trigger's UPDATE(column). The xml method call col.value(...) cannot be told
// from schema.function(...) and is a Call too.
type Call struct {
	Span
	Name     Name
	Args     []Expr
	Distinct bool
	NoParens bool        // CURRENT_TIMESTAMP, SYSTEM_USER and the like
	Within   []OrderItem // WITHIN GROUP (ORDER BY ...)
	Over     *Window
}

// Window is an OVER clause or an entry of a WINDOW clause.
type Window struct {
	Span
	Name        string // the name a WINDOW clause gives it
	Base        string // the named window it refers to
	PartitionBy []Expr
	OrderBy     []OrderItem
	Frame       string // "ROWS BETWEEN ..." as written
}

// Member is a method or property of a value: @x.value(...), (...).STX, hierarchyid::GetRoot().
type Member struct {
	Span
	X    Expr
	Name string
	Args []Expr
}

// Collate is X COLLATE Collation.
type Collate struct {
	Span
	X         Expr
	Collation string
}

// AtTimeZone is X AT TIME ZONE Zone.
type AtTimeZone struct {
	Span
	X, Zone Expr
}

// NextValue is NEXT VALUE FOR Sequence.
type NextValue struct {
	Span
	Sequence Name
	Over     *Window
}

// Unparen strips any parentheses around e.
func Unparen(e Expr) Expr {
	for {
		paren, ok := e.(*Paren)
		if !ok {
			return e
		}
		e = paren.X
	}
}

// Operands flattens a chain of one operator, looking through parentheses:
// Operands(where, OpAnd) lists the conjuncts. It returns nil for a nil e.
func Operands(e Expr, op Op) []Expr {
	if e == nil {
		return nil
	}
	var operands []Expr
	pending := append(make([]Expr, 0, 8), e)
	for len(pending) > 0 {
		next := Unparen(pending[len(pending)-1])
		pending = pending[:len(pending)-1]
		if b, ok := next.(*Binary); ok && b.Op == op {
			pending = append(pending, b.Right, b.Left)
		} else {
			operands = append(operands, next)
		}
	}
	return operands
}
