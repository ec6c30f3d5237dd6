-- Purpose: Application SQL that is in no module. Text is fetched only for the 10,000 batches
--   that used the most CPU. A prepared batch has no database in sys.dm_exec_sql_text, so that
--   comes from its plan. Literals and comments are dropped as the rows arrive.
-- Facts: cached_statements
-- Runs in: server
-- Needs: VIEW SERVER STATE
-- Cap: 2000

-- A module's handle is 0x0300 and then its database. Fetching its text opens that database,
-- which fails the whole query if it is restoring or an unreadable secondary (927, 976, 978).
SELECT TOP (@cap)
       COALESCE(compiled.database_id, t.dbid) AS database_id,
       t.text,
       busiest.executions
FROM (
    SELECT TOP (10000)
           q.plan_handle,
           q.sql_handle,
           MAX(q.execution_count) AS executions,
           SUM(q.total_worker_time) AS cpu
    FROM sys.dm_exec_query_stats AS q
    WHERE SUBSTRING(q.sql_handle, 1, 4) NOT BETWEEN 0x03000001 AND 0x0300FFFF
    GROUP BY q.plan_handle, q.sql_handle
    ORDER BY SUM(q.total_worker_time) DESC
) AS busiest
CROSS APPLY sys.dm_exec_sql_text(busiest.sql_handle) AS t
OUTER APPLY (
    SELECT TOP (1) CAST(a.value AS int) AS database_id
    FROM sys.dm_exec_plan_attributes(busiest.plan_handle) AS a
    WHERE a.attribute = N'dbid'
) AS compiled
WHERE t.objectid IS NULL
  AND DATALENGTH(t.text) <= 32000
  AND t.text NOT LIKE N'%-- Purpose: %-- Facts: %'
  AND (UPPER(t.text) LIKE N'%WHERE%' OR UPPER(t.text) LIKE N'%TOP%' OR UPPER(t.text) LIKE N'%DBTS%'
       OR UPPER(t.text) LIKE N'%MIN[_]ACTIVE%')
ORDER BY busiest.cpu DESC
OPTION (MAXDOP 1);
