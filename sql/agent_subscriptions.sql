-- Purpose: Each Distribution Agent's subscriptions. The table has a row for every article, so they are summed up here.
-- Facts: agent_subscriptions
-- Runs in: distribution
-- Needs: SELECT ON dbo.MSsubscriptions
SELECT s.agent_id,
       s.publisher_database_id AS database_id,
       s.publication_id,
       s.status,
       COUNT(*) AS articles,
       MIN(s.subscriber_id) AS subscriber_id,
       MIN(CASE WHEN s.sync_type = 2 THEN 1 ELSE 0 END) AS no_sync,
       MIN(s.subscription_seqno) AS seqno,
       MAX(s.subscription_time) AS since
FROM dbo.MSsubscriptions AS s
GROUP BY s.agent_id, s.publisher_database_id, s.publication_id, s.status
ORDER BY s.agent_id, s.publication_id, s.status
OPTION (MAXDOP 1);
