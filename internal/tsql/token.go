package tsql

// kind is the lexer's class of a token.
type kind uint8

const (
	tEOF kind = iota
	tGo
	tSemicolon
	tInvalid
	tString
	tInteger
	tNumber
	tBinary
	tVariable
	tQuoted
	tComma
	tDot
	tOpen
	tClose
	tOpenBrace
	tCloseBrace
	tColon
	tScope    // ::
	tBang     // the "!" of "!=", "!<" and "!>"
	tOperator // token.op says which
	tAssign   // a compound assignment such as "+="; token.op says which
	tEquals
	tStar

	// tWord is a word that may be a name. Every kind after it is a keyword that may not.
	tWord

	// Keywords that start a statement, from kAlter to kWritetext.
	kAlter
	kBackup
	kBegin
	kBreak
	kBulk
	kCheckpoint
	kClose
	kCommit
	kContinue
	kCreate
	kDBCC
	kDeallocate
	kDeclare
	kDelete
	kDeny
	kDrop
	kExec
	kFetch
	kGoto
	kGrant
	kIf
	kInsert
	kKill
	kLineno
	kMerge
	kOpen
	kPrint
	kRaiserror
	kReadtext
	kReconfigure
	kRestore
	kReturn
	kRevert
	kRevoke
	kRollback
	kSave
	kSelect
	kSet
	kSetuser
	kShutdown
	kTruncate
	kUpdate
	kUpdatetext
	kUse
	kWaitfor
	kWhile
	kWritetext

	kAdd
	kAll
	kAnd
	kAny
	kAs
	kAsc
	kBetween
	kBy
	kCase
	kCheck
	kCollate
	kConstraint
	kCross
	kDefault
	kDesc
	kDistinct
	kElse
	kEnd
	kEscape
	kExcept
	kExists
	kFor
	kForeign
	kFrom
	kFull
	kGroup
	kHaving
	kHoldlock
	kIn
	kIndex
	kInner
	kIntersect
	kInto
	kIs
	kJoin
	kLeft
	kLike
	kNot
	kNull
	kOn
	kOption
	kOr
	kOrder
	kOuter
	kOver
	kPivot
	kPrimary
	kRight
	kSome
	kTable
	kTablesample
	kThen
	kTo
	kTop
	kUnion
	kUnique
	kUnpivot
	kValues
	kWhen
	kWhere
	kWith
)

// kindText spells the keywords, and names the tokens that an error can ask for.
var kindText = [...]string{
	tString: "a string", tInteger: "a number", tVariable: "a variable", tComma: `","`, tDot: `"."`,
	tOpen: `"("`, tClose: `")"`, tCloseBrace: `"}"`, tColon: `":"`, tScope: `"::"`, tEquals: `"="`,

	kAlter: "ALTER", kBackup: "BACKUP", kBegin: "BEGIN", kBreak: "BREAK", kBulk: "BULK",
	kCheckpoint: "CHECKPOINT", kClose: "CLOSE", kCommit: "COMMIT", kContinue: "CONTINUE", kCreate: "CREATE",
	kDBCC: "DBCC", kDeallocate: "DEALLOCATE", kDeclare: "DECLARE", kDelete: "DELETE", kDeny: "DENY",
	kDrop: "DROP", kExec: "EXEC", kFetch: "FETCH", kGoto: "GOTO", kGrant: "GRANT",
	kIf: "IF", kInsert: "INSERT", kKill: "KILL", kLineno: "LINENO", kMerge: "MERGE",
	kOpen: "OPEN", kPrint: "PRINT", kRaiserror: "RAISERROR", kReadtext: "READTEXT", kReconfigure: "RECONFIGURE",
	kRestore: "RESTORE", kReturn: "RETURN", kRevert: "REVERT", kRevoke: "REVOKE", kRollback: "ROLLBACK",
	kSave: "SAVE", kSelect: "SELECT", kSet: "SET", kSetuser: "SETUSER", kShutdown: "SHUTDOWN",
	kTruncate: "TRUNCATE", kUpdate: "UPDATE", kUpdatetext: "UPDATETEXT", kUse: "USE", kWaitfor: "WAITFOR",
	kWhile: "WHILE", kWritetext: "WRITETEXT",

	kAdd: "ADD", kAll: "ALL", kAnd: "AND", kAny: "ANY", kAs: "AS",
	kAsc: "ASC", kBetween: "BETWEEN", kBy: "BY", kCase: "CASE", kCheck: "CHECK",
	kCollate: "COLLATE", kConstraint: "CONSTRAINT", kCross: "CROSS", kDefault: "DEFAULT", kDesc: "DESC",
	kDistinct: "DISTINCT", kElse: "ELSE", kEnd: "END", kEscape: "ESCAPE", kExcept: "EXCEPT",
	kExists: "EXISTS", kFor: "FOR", kForeign: "FOREIGN", kFrom: "FROM", kFull: "FULL",
	kGroup: "GROUP", kHaving: "HAVING", kHoldlock: "HOLDLOCK", kIn: "IN", kIndex: "INDEX",
	kInner: "INNER", kIntersect: "INTERSECT", kInto: "INTO", kIs: "IS", kJoin: "JOIN",
	kLeft: "LEFT", kLike: "LIKE", kNot: "NOT", kNull: "NULL", kOn: "ON",
	kOption: "OPTION", kOr: "OR", kOrder: "ORDER", kOuter: "OUTER", kOver: "OVER",
	kPivot: "PIVOT", kPrimary: "PRIMARY", kRight: "RIGHT", kSome: "SOME", kTable: "TABLE",
	kTablesample: "TABLESAMPLE", kThen: "THEN", kTo: "TO", kTop: "TOP", kUnion: "UNION",
	kUnique: "UNIQUE", kUnpivot: "UNPIVOT", kValues: "VALUES", kWhen: "WHEN", kWhere: "WHERE",
	kWith: "WITH",
}

func (k kind) isStatementKeyword() bool { return kAlter <= k && k <= kWritetext }

// token is the lexer's unit. It holds no text, only offsets.
type token struct {
	start, end int32
	kind       kind
	op         Op
	escaped    bool  // a string or quoted name that holds a doubled delimiter
	fault      fault // why a tInvalid is invalid
}

// fault is what is wrong with an invalid token.
type fault uint8

const (
	faultCharacter fault = iota
	faultNUL
	faultUndecodable
	faultOpenString
	faultOpenName
	faultOpenComment
)

var faultErrors = [...]Error{
	faultCharacter:   {Cause: CauseSyntax, Reason: "a character that T-SQL does not use"},
	faultNUL:         {Cause: CauseEncoding, Reason: "a NUL byte: this is binary data, or UTF-16 with no byte order mark"},
	faultUndecodable: {Cause: CauseEncoding, Reason: "an undecodable byte outside comments and strings"},
	faultOpenString:  {Cause: CauseTruncated, Reason: "a string is never closed"},
	faultOpenName:    {Cause: CauseTruncated, Reason: "a quoted name is never closed"},
	faultOpenComment: {Cause: CauseTruncated, Reason: "a comment is never closed"},
}

// err describes an invalid token.
func (t token) err() Error {
	err := faultErrors[t.fault]
	err.Offset = t.start
	return err
}
