package queries

import (
	"fmt"
	"slices"
	"strings"
)

// Permission is something that a login must hold for a query's answer to be whole.
type Permission struct {
	Name  string
	Table string // set for SELECT
}

// The permissions that are not on one table.
var (
	ViewAnyDatabase   = Permission{Name: "VIEW ANY DATABASE"}
	ViewAnyDefinition = Permission{Name: "VIEW ANY DEFINITION"}
	ViewServerState   = Permission{Name: "VIEW SERVER STATE"}
	ViewDefinition    = Permission{Name: "VIEW DEFINITION"}
	ViewDatabaseState = Permission{Name: "VIEW DATABASE STATE"}
)

// String is the permission as GRANT spells it.
func (p Permission) String() string {
	if p.Table != "" {
		return p.Name + " ON " + p.Table
	}
	return p.Name
}

// OnServer reports whether the permission is granted to a login, and not to a user of one database.
func (p Permission) OnServer() bool {
	return p == ViewAnyDatabase || p == ViewAnyDefinition || p == ViewServerState
}

// ServerWide is the server permission that includes this one in every database, or itself if there is none.
func (p Permission) ServerWide() Permission {
	switch p {
	case ViewDefinition, ViewAnyDatabase:
		return ViewAnyDefinition
	case ViewDatabaseState:
		return ViewServerState
	}
	return p
}

// InDatabase is what stands for the permission on Azure SQL Database, which has none on the server.
func (p Permission) InDatabase() Permission {
	switch p {
	case ViewAnyDefinition:
		return ViewDefinition
	case ViewServerState:
		return ViewDatabaseState
	}
	return p
}

func parsePermission(text string) (Permission, error) {
	if table, ok := strings.CutPrefix(text, "SELECT ON "); ok && strings.Count(table, ".") == 1 {
		return Permission{Name: "SELECT", Table: table}, nil
	}
	known := []Permission{ViewAnyDatabase, ViewAnyDefinition, ViewServerState, ViewDefinition, ViewDatabaseState}
	if permission := (Permission{Name: text}); slices.Contains(known, permission) {
		return permission, nil
	}
	return Permission{}, fmt.Errorf("%q is neither SELECT ON schema.table nor one of %v", text, known)
}

// Objects lists every table and column that the query's header names.
func (q *Query) Objects() []Object {
	var objects []Object
	for _, object := range q.IfExists {
		objects = append(objects, Object{Table: object.Table}, object)
	}
	for _, need := range q.Needs {
		if need.Table != "" {
			objects = append(objects, Object{Table: need.Table})
		}
	}
	return objects
}
