-- Purpose: The merge conflicts of the last day, counted by article and kind, up to 100,000 in all.
--   Neither the rows nor the error text are read.
-- Facts: merge_conflicts
-- Runs in: database
-- Needs: SELECT ON dbo.MSmerge_conflicts_info, SELECT ON dbo.sysmergearticles
-- Cap: 10000
SELECT TOP (@cap)
       c.pubid AS publication_id,
       a.name AS article,
       c.conflict_type AS type,
       c.reason_code AS reason,
       COUNT(*) AS count,
       MAX(c.MSrepl_create_time) AS newest
FROM (SELECT TOP (100000) i.pubid, i.tablenick, i.conflict_type, i.reason_code, i.MSrepl_create_time
      FROM dbo.MSmerge_conflicts_info AS i
      WHERE i.MSrepl_create_time >= DATEADD(hour, -24, GETDATE())) AS c
LEFT JOIN dbo.sysmergearticles AS a ON a.pubid = c.pubid AND a.nickname = c.tablenick
GROUP BY c.pubid, a.name, c.conflict_type, c.reason_code
ORDER BY a.name, c.conflict_type, c.reason_code;
