-- Purpose: How MSrepl_commands divides among the published databases, from its clustered index's statistics.
-- Facts: command_shares
-- Runs in: distribution
-- Needs: SELECT ON dbo.MSrepl_commands
-- If exists: sys.dm_db_stats_histogram
-- Since: 2016
SELECT CAST(h.range_high_key AS int) AS database_id,
       h.equal_rows AS commands
FROM sys.dm_db_stats_histogram(OBJECT_ID(N'dbo.MSrepl_commands'), 1) AS h;
