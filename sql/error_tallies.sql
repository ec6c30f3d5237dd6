-- Purpose: How often each error number was logged lately, among the newest 100,000 rows.
-- Facts: error_tallies
-- Runs in: distribution
-- Needs: SELECT ON dbo.MSrepl_errors
SELECT e.error_code,
       COUNT(*) AS times
FROM (SELECT TOP (100000) x.error_code, x.time
      FROM dbo.MSrepl_errors AS x
      ORDER BY x.id DESC) AS e
WHERE e.time > CAST(@since AS datetime)
GROUP BY e.error_code
ORDER BY e.error_code
OPTION (MAXDOP 1);
