-- Purpose: The objects that replication created at a subscriber, which tell what tables it writes.
-- Facts: inbound_subscriptions
-- Runs in: database
-- Needs: SELECT ON dbo.MSreplication_objects
-- If exists: dbo.MSreplication_objects
-- Cap: 100000
SELECT TOP (@cap)
       o.publisher AS publisher_server,
       o.publisher_db AS publisher_database,
       o.publication,
       o.article,
       o.object_name AS name
FROM dbo.MSreplication_objects AS o
ORDER BY o.article, o.object_name;
