-- Purpose: The transactions on either side of a retention cutoff. entry_time has no
--   index, so it reads forward from the oldest row, and gives up after @depth of them.
-- Facts: retention_cutoffs
-- Runs in: distribution
-- Needs: SELECT ON dbo.MSpublisher_databases, SELECT ON dbo.MSrepl_transactions
SELECT d.id AS database_id,
       below.xact_seqno AS below_seqno,
       below.entry_time AS below_entered,
       CASE WHEN below.xact_id = 0x00 THEN 1 ELSE 0 END AS below_unlogged,
       above.xact_seqno AS above_seqno,
       above.entry_time AS above_entered,
       CASE WHEN above.xact_id = 0x00 THEN 1 ELSE 0 END AS above_unlogged
FROM dbo.MSpublisher_databases AS d
CROSS APPLY (SELECT TOP (1) oldest.xact_seqno, oldest.entry_time, oldest.xact_id
             FROM (SELECT TOP (@depth) x.xact_seqno, x.entry_time, x.xact_id
                   FROM dbo.MSrepl_transactions AS x
                   WHERE x.publisher_database_id = d.id
                   ORDER BY x.xact_seqno) AS oldest
             WHERE oldest.entry_time > CAST(@cutoff AS datetime)
             ORDER BY oldest.xact_seqno) AS above
OUTER APPLY (SELECT TOP (1) x.xact_seqno, x.entry_time, x.xact_id
             FROM dbo.MSrepl_transactions AS x
             WHERE x.publisher_database_id = d.id AND x.xact_seqno < above.xact_seqno
             ORDER BY x.xact_seqno DESC) AS below
WHERE CHARINDEX(N',' + CAST(d.id AS nvarchar(11)) + N',', @databases) > 0
OPTION (MAXDOP 1);
