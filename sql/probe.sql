-- Purpose: Ask what this login may see in a database, and which optional tables and
--   columns are there. SQL Server hides objects and rows without an error, so an empty
--   answer means nothing until this is known.
-- Facts: permissions
-- Runs in: database
SELECT wanted.table_name,
       wanted.column_name,
       CASE WHEN wanted.column_name = N'' THEN OBJECT_ID(wanted.table_name)
            ELSE COL_LENGTH(wanted.table_name, wanted.column_name) END AS found,
       HAS_PERMS_BY_NAME(wanted.table_name, N'OBJECT', N'SELECT') AS can_select,
       HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), N'DATABASE', N'SELECT') AS select_all,
       HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), N'DATABASE', N'VIEW DEFINITION') AS view_definition,
       HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), N'DATABASE', N'VIEW DATABASE STATE') AS view_state,
       HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), N'DATABASE', N'VIEW DATABASE PERFORMANCE STATE') AS view_performance_state
FROM (VALUES
    (N'sys.objects', N'')
) AS wanted (table_name, column_name);
