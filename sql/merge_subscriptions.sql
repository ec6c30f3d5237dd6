-- Purpose: When each merge subscription last synchronized.
-- Facts: merge_replicas
-- Runs in: database
-- Needs: SELECT ON dbo.sysmergesubscriptions
-- Cap: 100000

-- The row whose subid is its pubid stands for the publisher. Status 2 is deleted.
SELECT TOP (@cap)
       s.pubid AS publication_id,
       s.subscriber_server,
       s.db_name AS subscriber_database,
       s.last_sync_date AS last_sync
FROM dbo.sysmergesubscriptions AS s
WHERE s.subid <> s.pubid
  AND s.status <> 2
ORDER BY s.subscriber_server, s.db_name;
