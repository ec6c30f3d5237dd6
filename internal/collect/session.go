package collect

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	mssql "github.com/microsoft/go-mssqldb"

	"replcheck/internal/tsql"
	queries "replcheck/sql"
)

// session is one connection to a server, opened again when it is lost. It runs one query at a time.
type session struct {
	link     *link
	conn     connection
	database string
	probes   map[string]probed
}

type probed struct {
	access *access
	err    error
}

// ask runs a query in a database, or in whichever is current if that is empty.
// What a busy server can cause and soon clear is tried once more.
func ask[Row any](ctx context.Context, s *session, database string, query *queries.Query, args ...sql.NamedArg) ([]Row, error) {
	rows, err := askOnce[Row](ctx, s, database, query, args)
	if hasNumber(err, errLockTimeout, errDeadlock, errDataMoved) {
		return askOnce[Row](ctx, s, database, query, args)
	}
	return rows, err
}

func askOnce[Row any](ctx context.Context, s *session, database string, query *queries.Query, args []sql.NamedArg) ([]Row, error) {
	if err := s.link.givenUp(query.Name); err != nil {
		return nil, err
	}
	if err := s.enter(ctx, database); err != nil {
		return nil, err
	}
	rows, err := send[Row](ctx, s, query, args)
	if err == nil {
		s.link.answered()
	}
	return rows, err
}

// enter makes sure that there is a connection and that it is in the database.
func (s *session) enter(ctx context.Context, database string) error {
	if s.link.fixedDatabase && database != "" && database != s.database {
		s.close()
	}
	if s.conn == nil {
		if s.link.fixedDatabase {
			s.database = database
		}
		conn, err := s.link.open(ctx, s.database)
		if err != nil {
			return err
		}
		s.conn = conn
		if _, err := send[struct{}](ctx, s, queries.Named("session"), nil); err != nil {
			s.close()
			return fmt.Errorf("the session settings were not accepted: %w", err)
		}
	}
	if database == "" || database == s.database {
		return nil
	}
	use := &queries.Query{Name: "use", Text: "USE " + tsql.QuoteName(database) + ";"}
	if _, err := send[struct{}](ctx, s, use, nil); err != nil {
		return err
	}
	s.database = database
	return nil
}

func send[Row any](ctx context.Context, s *session, query *queries.Query, args []sql.NamedArg) (result []Row, err error) {
	limited, cancel := context.WithTimeout(ctx, s.link.timeout)
	defer cancel()
	values := make([]any, len(args))
	for i, arg := range args {
		values[i] = arg
	}
	start := time.Now()
	rows, err := s.conn.QueryContext(limited, query.Text, values...)
	if err == nil {
		defer rows.Close()
		result, err = scanRows[Row](rows, s.link.zone)
	}
	s.link.log.Debug("query", "database", s.database, "name", query.Name, "rows", len(result), "took", time.Since(start), "error", err)
	switch {
	case err == nil:
		return result, nil
	case ctx.Err() != nil:
		err = ctx.Err()
	case limited.Err() != nil:
		err = s.link.stalled(query.Name)
	case errors.As(err, new(mssql.Error)):
		return nil, err
	}
	// The driver gives up a connection whose query was cancelled, even if the server obeyed.
	if rows != nil {
		rows.Close()
	}
	s.close()
	return nil, err
}

// probe asks a database, once, what the login can see in it.
func (s *session) probe(ctx context.Context, database string, place queries.Place) (*access, error) {
	answer, asked := s.probes[database]
	if !asked {
		rows, err := ask[probeRow](ctx, s, database, queries.Probe(place))
		answer = probed{newAccess(rows), err}
		s.probes[database] = answer
	}
	return answer.access, answer.err
}

func (s *session) close() {
	if s.conn != nil {
		s.conn.Close()
	}
	s.conn, s.database = nil, ""
}
