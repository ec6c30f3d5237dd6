-- Purpose: The user and distribution databases, and their part in replication.
--   Database snapshots are left out, since they only repeat their source. Every login
--   sees master, so the list is never empty.
-- Facts: databases
-- Runs in: server
-- Needs: VIEW ANY DATABASE
SELECT d.database_id AS id,
       d.name,
       d.state_desc,
       d.user_access_desc AS user_access,
       d.is_distributor,
       d.is_published,
       d.is_merge_published,
       d.is_cdc_enabled,
       d.is_sync_with_backup,
       d.is_parameterization_forced,
       d.log_reuse_wait_desc AS log_reuse_wait,
       d.group_database_id,
       CASE WHEN d.replica_id IS NOT NULL AND d.is_read_only = 0
                 AND CAST(DATABASEPROPERTYEX(d.name, 'Updateability') AS nvarchar(128)) = N'READ_ONLY'
            THEN 1 ELSE 0 END AS is_secondary
FROM sys.databases AS d
WHERE d.name NOT IN (N'tempdb', N'model', N'msdb')
  AND d.source_database_id IS NULL
ORDER BY d.name;
