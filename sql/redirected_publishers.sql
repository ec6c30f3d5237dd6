-- Purpose: The published databases whose agents connect to an availability group's listener.
-- Facts: redirected_publishers
-- Runs in: distribution
-- Needs: SELECT ON dbo.MSredirected_publishers
SELECT r.original_publisher AS original_server,
       r.publisher_db AS original_database,
       r.redirected_publisher AS target
FROM dbo.MSredirected_publishers AS r
ORDER BY r.original_publisher, r.publisher_db;
