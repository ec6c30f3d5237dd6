-- Purpose: Each publication's newest tracer token, and the agents that have yet to deliver it.
-- Facts: tracer_tokens
-- Runs in: distribution
-- Needs: SELECT ON dbo.MSpublications, SELECT ON dbo.MStracer_tokens, SELECT ON dbo.MStracer_history
SELECT p.publication_id,
       t.publisher_commit AS posted,
       t.distributor_commit AS distributed_at,
       h.agent_id
FROM dbo.MSpublications AS p
CROSS APPLY (SELECT TOP (1) x.tracer_id, x.publisher_commit, x.distributor_commit
             FROM dbo.MStracer_tokens AS x
             WHERE x.publication_id = p.publication_id
             ORDER BY x.tracer_id DESC) AS t
LEFT JOIN dbo.MStracer_history AS h ON h.parent_tracer_id = t.tracer_id AND h.subscriber_commit IS NULL
ORDER BY p.publication_id, h.agent_id;
