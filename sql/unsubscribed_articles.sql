-- Purpose: The articles that the listed agents lack, of the publications that they subscribe to.
-- Facts: unsubscribed_articles
-- Runs in: distribution
-- Needs: SELECT ON dbo.MSsubscriptions, SELECT ON dbo.MSarticles
-- Cap: 100000
SELECT TOP (@cap)
       g.agent_id,
       a.article_id
FROM (SELECT DISTINCT s.agent_id, s.publication_id
      FROM dbo.MSsubscriptions AS s) AS g
JOIN dbo.MSarticles AS a ON a.publication_id = g.publication_id
WHERE CHARINDEX(N',' + CAST(g.agent_id AS nvarchar(11)) + N',', @agents) > 0
  AND NOT EXISTS (SELECT 1
                  FROM dbo.MSsubscriptions AS s
                  WHERE s.agent_id = g.agent_id AND s.article_id = a.article_id)
ORDER BY g.agent_id, a.article_id
OPTION (MAXDOP 1);
