package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"replcheck/internal/standin/sqltype"
	"replcheck/internal/tsql"
)

// procedure is one of the standin.* procedures, which scenarios call from any database.
type procedure struct {
	*tsql.Module
	source string
}

// builtIns holds the bodies of the procedures that fixtures/base/procedures.sql declares EXTERNAL.
var builtIns = map[string]func(*Session) error{
	"server":         (*Session).configureServer,
	"set_rows":       (*Session).setRows,
	"set_space_used": (*Session).setSpaceUsed,
	"set_rowversion": (*Session).setRowversion,
}

// defineModule keeps the whole batch, as sys.sql_modules does.
func (s *Session) defineModule(module *tsql.Module, batch *tsql.Batch) {
	if strings.EqualFold(module.Name.Schema, "standin") {
		s.server.estate.procedures[strings.ToLower(module.Name.Object)] = procedure{module, s.source}
	} else {
		s.db.define(batch.Text(s.source))
	}
}

func (s *Session) call(ctx context.Context, call *tsql.Exec) error {
	name := strings.ToLower(call.Proc.Object)
	if call.Proc.IsVariable() {
		variable, _ := s.Variable(name)
		named, err := tsql.ParseName(fmt.Sprint(variable.Value))
		if err != nil {
			return err
		}
		return s.call(ctx, &tsql.Exec{Span: call.Span, Proc: named, Args: call.Args})
	}
	if name == "sp_executesql" && len(call.Args) > 0 {
		return s.nested(func() (err error) {
			if s.db, err = s.databaseOf(call.Proc); err != nil {
				return err
			}
			return s.runDynamic(ctx, call.Args[0].Value, call.Args[min(2, len(call.Args)):])
		})
	}
	if !s.authoring {
		return errReadOnly
	}
	if name == "sp_rename" {
		s.db.define(call.Text(s.source))
		return nil
	}
	p, ok := s.server.estate.procedures[name]
	if !ok || !strings.EqualFold(call.Proc.Schema, "standin") {
		return sqltype.Errorf(2812, "Could not find stored procedure '%s'. A scenario can call standin.%s.",
			call.Proc, strings.Join(slices.Sorted(maps.Keys(s.server.estate.procedures)), ", standin."))
	}
	return s.callProcedure(ctx, p, call.Args)
}

func (s *Session) arguments(ctx context.Context, args []*tsql.Arg, declared []*tsql.VarDecl) ([]string, map[string]sqltype.Typed, error) {
	names, given := make([]string, len(args)), map[string]sqltype.Typed{}
	for i, arg := range args {
		if names[i] = arg.Name; arg.Name == "" && i < len(declared) {
			names[i] = declared[i].Name
		}
		v, err := s.runner().Value(ctx, arg.Value)
		if err != nil {
			return nil, nil, err
		}
		given[names[i]] = v
	}
	return names, given, nil
}

func (s *Session) runDynamic(ctx context.Context, sql tsql.Expr, args []*tsql.Arg) error {
	statement, err := s.evaluate(ctx, text, sql)
	if err != nil || statement[0] == nil {
		return err
	}
	_, parameters, err := s.arguments(ctx, args, nil)
	if err != nil {
		return err
	}
	return s.nested(func() error { return s.runText(ctx, statement[0].(string), parameters) })
}

func (s *Session) callProcedure(ctx context.Context, p procedure, args []*tsql.Arg) error {
	names, given, err := s.arguments(ctx, args, p.Params)
	if err != nil {
		return err
	}
	variables := map[string]sqltype.Typed{}
	err = s.nested(func() error {
		s.source, s.variables, s.cursors = p.source, variables, map[string]*cursor{}
		if err := s.bindParameters(ctx, p, given); err != nil {
			return err
		}
		if p.External {
			return builtIns[p.Name.Object](s)
		}
		return s.runBody(ctx, p.Body)
	})
	for i, arg := range args {
		if target, ok := arg.Value.(*tsql.Variable); ok && arg.Output && err == nil {
			err = s.assign(target.Name, variables[strings.ToLower(names[i])])
		}
	}
	return err
}

func (s *Session) bindParameters(ctx context.Context, p procedure, given map[string]sqltype.Typed) error {
	if err := s.declare(ctx, p.Params); err != nil {
		return err
	}
	for name, v := range given {
		if _, declared := s.Variable(name); !declared {
			return sqltype.Errorf(8145, "%s is not a parameter for procedure %s, or there are too many arguments.", name, p.Name)
		}
		if err := s.assign(name, v); err != nil {
			return err
		}
	}
	for _, parameter := range p.Params {
		if parameter.Value == nil && s.variables[parameter.Name].Value == nil {
			return sqltype.Errorf(201, "Procedure %s expects parameter '%s', which was not supplied.", p.Name, parameter.Name)
		}
	}
	return nil
}

// override copies a parameter into a setting, unless it is NULL.
func override[T string | int64](s *Session, parameter string, setting *T) bool {
	v, given := s.variables[parameter].Value.(T)
	if given {
		*setting = v
	}
	return given
}

func (s *Session) configureServer() error {
	server := s.server
	var version string
	if override(s, "@version", &version) {
		found, known := findRelease(version)
		if !known {
			return fmt.Errorf("@version %s is neither a year from 2012 to 2025 nor such a release's product version", version)
		}
		server.release = found
	}
	var minutes int64
	if override(s, "@utc_offset_minutes", &minutes) {
		server.utcOffset = time.Duration(minutes) * time.Minute
	}
	override(s, "@edition", &server.edition)
	override(s, "@engine_edition", &server.engineEdition)
	override(s, "@platform", &server.platform)
	override(s, "@collation", &server.collation)
	for _, entry := range s.db.view("databases").all() {
		server.databases[entry].stale = true
		entry.update(cells{"collation_name": server.collation})
		if server.engineEdition == azureSQLDatabase && slices.Contains([]string{"msdb", "model", "tempdb"}, entry.text("name")) {
			entry.delete()
		}
	}
	return nil
}

func (s *Session) setRows() error {
	name := s.variables["@table"].Value.(string)
	_, object := s.resolve(name)
	if object == nil {
		return sqltype.Errorf(208, "Invalid object name '%s' in database %s of server %s.", name, s.db.name(), s.server.name)
	}
	object.table.db.setRowCount(object.number("object_id"), s.variables["@rows"].Value.(int64))
	return nil
}

func (s *Session) setSpaceUsed() error {
	percent := sqltype.Exact(s.variables["@percent"].Value).InexactFloat64()
	kind := s.variables["@type"].Value
	files := s.db.view("database_files").where("type_desc", kind)
	if len(files) == 0 {
		return fmt.Errorf("database %s has no file of type %v: want LOG or ROWS", s.db.name(), kind)
	}
	const pageSize = 8192
	var total int64
	for _, file := range files {
		total += file.number("size") * pageSize
		s.db.pagesUsed[file] = int64(float64(file.number("size")) * percent / 100)
	}
	if keyword(kind) == "LOG" {
		for _, usage := range s.db.view("dm_db_log_space_usage").all() {
			usage.update(cells{
				"total_log_size_in_bytes": total, "used_log_space_in_bytes": int64(float64(total) * percent / 100), "used_log_space_in_percent": percent,
			})
		}
	}
	return nil
}

func (s *Session) setRowversion() error {
	var oldest int64
	override(s, "@min_active", &oldest)
	s.db.lastRowversion, s.db.oldestActive = uint64(s.variables["@dbts"].Value.(int64)), uint64(oldest)
	return nil
}

// dbcc runs TRACESTATUS, and for a scenario TRACEON and TRACEOFF. Every flag is global.
func (s *Session) dbcc(ctx context.Context, statement *tsql.DBCC) error {
	if !strings.HasPrefix(statement.Command, "TRACE") {
		return sqltype.Unsupported("DBCC %s", statement.Command)
	}
	args, err := s.evaluate(ctx, integer, statement.Args...)
	if err != nil {
		return err
	}
	var flags []int64
	for _, arg := range args {
		if flag, _ := arg.(int64); flag > 0 {
			flags = append(flags, flag)
		}
	}
	if statement.Command == "TRACESTATUS" {
		s.traceStatus(flags)
		return nil
	}
	if !s.authoring {
		return errReadOnly
	}
	for _, flag := range flags {
		if s.server.traceFlags[flag] = true; statement.Command == "TRACEOFF" {
			delete(s.server.traceFlags, flag)
		}
	}
	return nil
}

// traceStatus gives no result set at all when it is asked for every flag and none is on.
func (s *Session) traceStatus(flags []int64) {
	if len(flags) == 0 {
		flags = slices.Sorted(maps.Keys(s.server.traceFlags))
	}
	var result sqltype.Result
	for _, name := range []string{"TraceFlag", "Status", "Global", "Session"} {
		result.Columns = append(result.Columns, sqltype.Column{Name: name, Type: sqltype.Type{Kind: sqltype.SmallInt}})
	}
	for _, flag := range flags {
		on := sqltype.FromBool(s.server.traceFlags[flag])
		result.Rows = append(result.Rows, values{flag, on, on, int64(0)})
	}
	if len(flags) > 0 {
		s.results = append(s.results, result)
	}
}
