-- Purpose: The publishers that use this distributor, and where their snapshots go.
-- Facts: distributor_publishers
-- Runs in: msdb
-- Needs: SELECT ON dbo.MSdistpublishers
SELECT p.name,
       p.distribution_db AS [database],
       p.working_directory AS snapshot_folder
FROM dbo.MSdistpublishers AS p
ORDER BY p.name;
