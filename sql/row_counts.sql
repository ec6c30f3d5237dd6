-- Purpose: How many rows each user table has, from metadata. No table is read.
-- Facts: row_counts
-- Runs in: database
-- Needs: VIEW DEFINITION
-- Cap: 50000
SELECT TOP (@cap)
       p.object_id,
       SUM(p.rows) AS row_count
FROM sys.partitions AS p
JOIN sys.tables AS t ON t.object_id = p.object_id
WHERE t.is_ms_shipped = 0 AND p.index_id IN (0, 1)
GROUP BY p.object_id
ORDER BY p.object_id
OPTION (MAXDOP 1);
