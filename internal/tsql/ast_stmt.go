package tsql

// Block is BEGIN ... END, or BEGIN ATOMIC WITH (Atomic) ... END.
type Block struct {
	Span
	Stmts  []Stmt
	Atomic Options
}

// If is IF Cond Then [ELSE Else].
type If struct {
	Span
	Cond       Expr
	Then, Else Stmt
}

// While is WHILE Cond Body.
type While struct {
	Span
	Cond Expr
	Body Stmt
}

// TryCatch is BEGIN TRY ... END TRY BEGIN CATCH ... END CATCH.
type TryCatch struct {
	Span
	Try, Catch []Stmt
}

// Break is BREAK.
type Break struct{ Span }

// Continue is CONTINUE.
type Continue struct{ Span }

// Goto is GOTO Label.
type Goto struct {
	Span
	Label string
}

// Label is "Name:".
type Label struct {
	Span
	Name string
}

// Return is RETURN [Value].
type Return struct {
	Span
	Value Expr
}

// Throw is THROW, with no arguments or with number, message and state.
type Throw struct {
	Span
	Args []Expr
}

// Raiserror is RAISERROR (message, severity, state, ...) [WITH Options].
type Raiserror struct {
	Span
	Args    []Expr
	Options Options
}

// Print is PRINT Value.
type Print struct {
	Span
	Value Expr
}

// WaitFor is WAITFOR DELAY or TIME Value, or WAITFOR (Stmt) [, TIMEOUT Value].
type WaitFor struct {
	Span
	Value Expr
	Stmt  Stmt
}

// TransactionKind is what a Transaction statement does.
type TransactionKind uint8

// The transaction statements.
const (
	BeginTransaction TransactionKind = iota
	CommitTransaction
	RollbackTransaction
	SaveTransaction
)

// Transaction is BEGIN TRANSACTION, COMMIT, ROLLBACK or SAVE TRANSACTION.
type Transaction struct {
	Span
	Kind TransactionKind
	Name string // transaction or savepoint, possibly a variable
}

// Use is USE Database.
type Use struct {
	Span
	Database string
}

// Declare is DECLARE of variables or a table variable.
type Declare struct {
	Span
	Vars []*VarDecl
}

// VarDecl declares a variable or a parameter. Either Type or Table is set;
// a cursor variable has the type "CURSOR".
type VarDecl struct {
	Span
	Name             string
	Type             *DataType
	Table            *TableDef
	Value            Expr // initial value, or a parameter's default
	Output, ReadOnly bool
}

// SetVariable is SET @Name = Value. For SET @x.modify(...), Value is the *Member.
type SetVariable struct {
	Span
	Name  string
	Op    Op // OpAdd for "+="
	Value Expr
}

// SetOption is SET NOCOUNT, XACT_ABORT ON; SET ROWCOUNT Value; or
// SET IDENTITY_INSERT Table ON.
type SetOption struct {
	Span
	Names []string // upper case; "STATISTICS IO" is one name
	On    bool
	Value Expr // nil for ON and OFF; a bare word such as LOW is a string Literal
	Table Name
}

// Isolation is a transaction isolation level.
type Isolation uint8

// The isolation levels.
const (
	ReadCommitted Isolation = iota
	ReadUncommitted
	RepeatableRead
	Snapshot
	Serializable
)

// String returns the level as T-SQL spells it.
func (i Isolation) String() string {
	return [...]string{"READ COMMITTED", "READ UNCOMMITTED", "REPEATABLE READ", "SNAPSHOT", "SERIALIZABLE"}[i]
}

// SetIsolation is SET TRANSACTION ISOLATION LEVEL.
type SetIsolation struct {
	Span
	Level Isolation
}

// DeclareCursor is DECLARE Name CURSOR FOR Query, or SET @Name = CURSOR FOR Query.
type DeclareCursor struct {
	Span
	Name    string
	Options Options
	Query   *Query
}

// CursorVerb is what a CursorOp does.
type CursorVerb uint8

// The cursor statements.
const (
	OpenCursor CursorVerb = iota
	FetchCursor
	CloseCursor
	DeallocateCursor
)

// CursorOp is OPEN, FETCH, CLOSE or DEALLOCATE.
type CursorOp struct {
	Span
	Verb   CursorVerb
	Cursor string
	Into   []string // the variables of FETCH ... INTO
}

// Exec is a procedure call. For EXEC @name, Proc.IsVariable() is true.
type Exec struct {
	Span
	Return string // the variable of EXEC @rc = ...
	Proc   Name
	Args   []*Arg
}

// Arg is an argument of a procedure call. A bare word is a string Literal, as
// SQL Server treats it.
type Arg struct {
	Span
	Name   string // "@param", or "" if positional
	Value  Expr
	Output bool
}

// ExecString is EXEC (SQL [, Args]) [AT linked server].
type ExecString struct {
	Span
	SQL  Expr
	Args []*Arg
	At   string
}

// DBCC is DBCC Command (Args) WITH Options. A bare word or dotted name among
// the arguments is a string Literal.
type DBCC struct {
	Span
	Command string // upper case
	Args    []Expr
	Options Options
}
