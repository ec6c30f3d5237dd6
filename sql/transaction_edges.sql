-- Purpose: The oldest and newest transactions of each published database, and those
--   around the point that is kept for initializing from a backup. Each is one index seek.
-- Facts: distribution_databases
-- Runs in: distribution
-- Needs: SELECT ON dbo.MSpublisher_databases, SELECT ON dbo.MSrepl_transactions, SELECT ON dbo.MSpublications

-- Cleanup keeps up to three rows for ever, so the fourth is the first that can tell anything.
SELECT d.id AS database_id, t.xact_seqno AS seqno, t.entry_time AS entered,
       CASE WHEN t.xact_id = 0x00 THEN 1 ELSE 0 END AS unlogged
FROM dbo.MSpublisher_databases AS d
CROSS APPLY (SELECT TOP (4) x.xact_seqno, x.entry_time, x.xact_id
             FROM dbo.MSrepl_transactions AS x
             WHERE x.publisher_database_id = d.id
             ORDER BY x.xact_seqno) AS t
UNION ALL
SELECT d.id, t.xact_seqno, t.entry_time, CASE WHEN t.xact_id = 0x00 THEN 1 ELSE 0 END
FROM dbo.MSpublisher_databases AS d
CROSS APPLY (SELECT TOP (4) x.xact_seqno, x.entry_time, x.xact_id
             FROM dbo.MSrepl_transactions AS x
             WHERE x.publisher_database_id = d.id
             ORDER BY x.xact_seqno DESC) AS t
UNION ALL
SELECT d.id, t.xact_seqno, t.entry_time, CASE WHEN t.xact_id = 0x00 THEN 1 ELSE 0 END
FROM dbo.MSpublisher_databases AS d
JOIN dbo.MSpublications AS p ON p.publisher_id = d.publisher_id AND p.publisher_db = d.publisher_db
CROSS APPLY (SELECT TOP (1) x.xact_seqno, x.entry_time, x.xact_id
             FROM dbo.MSrepl_transactions AS x
             WHERE x.publisher_database_id = d.id AND x.xact_seqno < p.min_autonosync_lsn
             ORDER BY x.xact_seqno DESC) AS t
UNION ALL
SELECT d.id, t.xact_seqno, t.entry_time, CASE WHEN t.xact_id = 0x00 THEN 1 ELSE 0 END
FROM dbo.MSpublisher_databases AS d
JOIN dbo.MSpublications AS p ON p.publisher_id = d.publisher_id AND p.publisher_db = d.publisher_db
CROSS APPLY (SELECT TOP (1) x.xact_seqno, x.entry_time, x.xact_id
             FROM dbo.MSrepl_transactions AS x
             WHERE x.publisher_database_id = d.id AND x.xact_seqno > p.min_autonosync_lsn
             ORDER BY x.xact_seqno) AS t;
