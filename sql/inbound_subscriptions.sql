-- Purpose: The transactional and snapshot subscriptions that deliver to this database.
-- Facts: inbound_subscriptions
-- Runs in: database
-- Needs: SELECT ON dbo.MSreplication_subscriptions
-- If exists: dbo.MSreplication_subscriptions
SELECT DISTINCT s.publisher AS publisher_server,
       s.publisher_db AS publisher_database,
       s.publication
FROM dbo.MSreplication_subscriptions AS s
ORDER BY s.publisher, s.publisher_db, s.publication;
