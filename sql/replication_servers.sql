-- Purpose: The names behind publisher_id and subscriber_id. Where this table
--   exists, sys.servers has other ids and would give wrong names.
-- Facts: replication_servers
-- Runs in: distribution
-- Needs: SELECT ON dbo.MSreplservers
-- If exists: dbo.MSreplservers
SELECT s.srvid AS id,
       s.srvname AS name
FROM dbo.MSreplservers AS s;
