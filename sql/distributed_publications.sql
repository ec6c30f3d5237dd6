-- Purpose: The publications, and the settings that decide what cleanup keeps.
-- Facts: distribution_publications
-- Runs in: distribution
-- Needs: SELECT ON dbo.MSpublications
SELECT p.publication_id AS id,
       p.publisher_id,
       p.publisher_db,
       p.publication AS name,
       p.publication_type,
       p.options,
       p.immediate_sync,
       CASE WHEN p.publication_type <> 2 THEN p.retention END AS retention_hours,
       p.allow_initialize_from_backup AS allow_backup_init,
       p.min_autonosync_lsn AS backup_seqno
FROM dbo.MSpublications AS p
ORDER BY p.publication_id;
