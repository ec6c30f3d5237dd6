package tsql

// Query is a query expression with the clauses that apply to all of it.
type Query struct {
	Span
	With          []*CTE
	Body          QueryBody
	OrderBy       []OrderItem
	Offset, Fetch Expr
	For           string  // "XML", "JSON", "BROWSE", or a cursor's "UPDATE" or "READ ONLY"
	Hints         Options // OPTION (...)
}

// CTE is a common table expression.
type CTE struct {
	Span
	Name    string
	Columns []string
	Query   *Query
}

// OrderItem is one key of an ORDER BY.
type OrderItem struct {
	X    Expr
	Desc bool
}

// QuerySpec is one SELECT ... FROM ... WHERE ... block.
type QuerySpec struct {
	Span
	Distinct bool
	Top      *Top
	Items    []*SelectItem
	Into     *Name
	From     []Source // the comma-separated items
	Where    Expr
	GroupBy  []Expr
	Rollup   string // "ROLLUP" or "CUBE" of GROUP BY ... WITH ROLLUP
	Having   Expr
	Windows  []*Window
}

// Top is a TOP clause. Count is without the clause's own parentheses.
type Top struct {
	Span
	Count             Expr
	Percent, WithTies bool
}

// SelectItem is "X [AS] Alias", "Alias = X" or "@Variable = X".
type SelectItem struct {
	Span
	X        Expr
	Alias    string
	Variable string
	Op       Op // OpAdd for "@v += X"
}

// SetOpKind is the operator of a SetOp.
type SetOpKind uint8

// The set operators.
const (
	Union SetOpKind = iota
	UnionAll
	Except
	Intersect
)

// String returns the operator as T-SQL spells it.
func (k SetOpKind) String() string {
	return [...]string{"UNION", "UNION ALL", "EXCEPT", "INTERSECT"}[k]
}

// SetOp combines two queries. Chains lean left.
type SetOp struct {
	Span
	Kind        SetOpKind
	Left, Right QueryBody
}

// TableRef is a table, view, synonym, CTE or table variable. As the target of
// UPDATE or DELETE it may instead name an alias of the FROM clause.
type TableRef struct {
	Span
	Name     Name
	Alias    string
	Hints    Options
	Temporal bool // FOR SYSTEM_TIME
	Sampled  bool // TABLESAMPLE
}

// TableFunc is a table-valued function, including OPENJSON, OPENQUERY,
// CHANGETABLE and xml's nodes().
type TableFunc struct {
	Span
	Name    Name
	Args    []Expr
	Alias   string
	Columns []string // from the alias or from WITH (name type, ...)
}

// Derived is a subquery in FROM.
type Derived struct {
	Span
	Query   *Query
	Alias   string
	Columns []string
}

// ValuesTable is (VALUES (...), (...)) AS Alias (Columns).
type ValuesTable struct {
	Span
	Rows    [][]Expr
	Alias   string
	Columns []string
}

// ChangeSource is a data change whose OUTPUT rows feed an INSERT:
// FROM (DELETE ... OUTPUT ...) AS Alias.
type ChangeSource struct {
	Span
	Stmt    Stmt
	Alias   string
	Columns []string
}

// JoinKind is the operator of a Join.
type JoinKind uint8

// The join operators.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
	CrossJoin
	CrossApply
	OuterApply
)

// String returns the operator as T-SQL spells it.
func (k JoinKind) String() string {
	return [...]string{"INNER JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "CROSS JOIN", "CROSS APPLY", "OUTER APPLY"}[k]
}

// Join joins two sources. Chains lean left; a Join as Right was parenthesised or nested.
type Join struct {
	Span
	Kind        JoinKind
	Left, Right Source
	On          Expr
	Hint        string // LOOP, HASH, MERGE or REMOTE
}

// Pivot is Source PIVOT (Value FOR For IN (In)) AS Alias, or UNPIVOT.
type Pivot struct {
	Span
	Source  Source
	Unpivot bool
	Value   Expr
	For     *ColumnRef
	In      []string
	Alias   string
}

// Select is a SELECT statement.
type Select struct {
	Span
	Query *Query
}

// Output is an OUTPUT clause. Into is nil if the rows go to the caller.
type Output struct {
	Span
	Items   []*SelectItem
	Into    *Name
	Columns []string
}

// Insert is an INSERT statement. One of Rows, Query and Exec is set, or none
// for DEFAULT VALUES.
type Insert struct {
	Span
	With    []*CTE
	Top     *Top
	Target  Source // a *TableRef, rarely a *TableFunc
	Columns []string
	Outputs []*Output
	Rows    [][]Expr
	Query   *Query
	Exec    Stmt // *Exec or *ExecString
	Hints   Options
}

// Assignment is "Column = Value", "@Variable = Value" or
// "@Variable = Column = Value". For a mutator, column.WRITE(...), Value is a
// *Member of the column.
type Assignment struct {
	Span
	Column   *ColumnRef
	Variable string
	Op       Op // OpAdd for "+="
	Value    Expr
}

// Update is an UPDATE statement.
type Update struct {
	Span
	With      []*CTE
	Top       *Top
	Target    Source // a *TableRef, rarely a *TableFunc
	Set       []*Assignment
	Outputs   []*Output
	From      []Source
	Where     Expr
	CurrentOf string // the cursor of WHERE CURRENT OF
	Hints     Options
}

// Delete is a DELETE statement.
type Delete struct {
	Span
	With      []*CTE
	Top       *Top
	Target    Source // a *TableRef, rarely a *TableFunc
	Outputs   []*Output
	From      []Source
	Where     Expr
	CurrentOf string
	Hints     Options
}

// Merge is a MERGE statement.
type Merge struct {
	Span
	With    []*CTE
	Top     *Top
	Target  Source // a *TableRef, rarely a *TableFunc
	Using   Source
	On      Expr
	Whens   []*MergeWhen
	Outputs []*Output
	Hints   Options
}

// MergeMatch says which rows a WHEN clause of MERGE handles.
type MergeMatch uint8

// The WHEN clauses of MERGE.
const (
	Matched MergeMatch = iota
	NotMatchedByTarget
	NotMatchedBySource
)

// Action is a set of data changes.
type Action uint8

// The data changes, as bits.
const (
	ActionInsert Action = 1 << iota
	ActionUpdate
	ActionDelete
)

// MergeWhen is WHEN [NOT] MATCHED [AND Cond] THEN Action.
type MergeWhen struct {
	Span
	Match   MergeMatch
	Action  Action
	Cond    Expr
	Set     []*Assignment
	Columns []string
	Values  []Expr // nil for DEFAULT VALUES
}

// Truncate is TRUNCATE TABLE.
type Truncate struct {
	Span
	Table   Name
	Options Options
}

// BulkInsert is BULK INSERT or INSERT BULK.
type BulkInsert struct {
	Span
	Table   Name
	Options Options // KEEPIDENTITY, FIRE_TRIGGERS, ...
}
