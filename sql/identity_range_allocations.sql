-- Purpose: How often each merge node was given new identity ranges in the last week, to tell how fast it uses them.
-- Facts: identity_range_allocations
-- Runs in: distribution
-- Needs: SELECT ON dbo.MSmerge_identity_range_allocations
-- Cap: 10000
SELECT TOP (@cap)
       a.publisher_db AS publisher_database,
       a.article,
       a.subscriber AS node_server,
       a.subscriber_db AS node_database,
       COUNT(*) AS allocations,
       SUM(CAST(a.ranges_allocated AS int)) AS ranges,
       MIN(a.time_of_allocation) AS first,
       MAX(a.time_of_allocation) AS last
FROM dbo.MSmerge_identity_range_allocations AS a
WHERE a.is_pub_range = 0
  AND a.time_of_allocation >= DATEADD(day, -7, GETDATE())
GROUP BY a.publisher_db, a.article, a.subscriber, a.subscriber_db
HAVING COUNT(*) > 1
ORDER BY COUNT(*) DESC, a.publisher_db, a.article, a.subscriber, a.subscriber_db;
