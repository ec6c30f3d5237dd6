package facts

// Repo is a set of .sql files, replayed to the final schema of each database.
type Repo struct {
	Files   int
	Schemas []*Schema
}

// Schema is the tables and code of one database, from its catalog or from files.
type Schema struct {
	// Database is empty for a repo that never names its database.
	Database string    `json:"database"`
	Modules  []*Module `json:"modules,omitempty"`
}

// Parsed counts the statements that were read and lists those that could not be.
func (s *Schema) Parsed() (statements int, unparsed []Unparsed) { return 0, nil }

// Unparsed is a statement, or a whole file, that could not be read.
type Unparsed struct {
	Position
	Module string // the live module it is in, if it is in no file
	Reason string
}

// ObjectName is a schema-qualified name.
type ObjectName struct {
	Schema string `json:"schema"`
	Name   string `json:"name"`
}

func (n ObjectName) String() string { return n.Schema + "." + n.Name }

// ModuleKind says what a piece of code is.
type ModuleKind string

// The kinds of code.
const (
	Procedure ModuleKind = "procedure"
	Function  ModuleKind = "function"
	View      ModuleKind = "view"
	Trigger   ModuleKind = "trigger"
	Script    ModuleKind = "script"    // a batch in a file that defines no module
	Statement ModuleKind = "statement" // application SQL from the plan cache or Query Store
)

// Module is a piece of T-SQL that can run.
type Module struct {
	Name ObjectName `json:"name"`
	Kind ModuleKind `json:"kind"`
	// Text includes the comments above the definition, as sys.sql_modules does.
	Text string `json:"text,omitempty"`
	// Unreadable says why there is no text: it is encrypted, or hidden from this login.
	Unreadable string `json:"unreadable,omitempty"`
}

// Position is a place in a file, or in a live module's text when File is empty.
type Position struct {
	File   string
	Line   int
	Column int
	Source string // the whole line
}

// Position says where the user wrote the byte at offset in Text.
func (m *Module) Position(offset int) Position { return Position{} }
