-- Purpose: Application SQL of the last week that is in no module, newest first. Literals and
--   comments are dropped as the rows arrive. A database without Query Store gives no rows.
-- Facts: query_store_statements
-- Runs in: database
-- Needs: VIEW DATABASE STATE
-- Since: 2016
-- Cap: 500
SELECT TOP (@cap)
       t.query_sql_text AS text
FROM (
    SELECT TOP (2000) q.query_text_id, q.last_execution_time
    FROM sys.query_store_query AS q
    WHERE q.object_id = 0
      AND q.is_internal_query = 0
      AND q.last_execution_time >= DATEADD(day, -7, SYSDATETIMEOFFSET())
    ORDER BY q.last_execution_time DESC
) AS recent
JOIN sys.query_store_query_text AS t ON t.query_text_id = recent.query_text_id
WHERE DATALENGTH(t.query_sql_text) <= 32000
  AND (UPPER(t.query_sql_text) LIKE N'%WHERE%' OR UPPER(t.query_sql_text) LIKE N'%TOP%' OR UPPER(t.query_sql_text) LIKE N'%DBTS%'
       OR UPPER(t.query_sql_text) LIKE N'%MIN[_]ACTIVE%')
ORDER BY recent.last_execution_time DESC
OPTION (MAXDOP 1);
