-- Purpose: The articles of each publication, and the tables that they are delivered to.
-- Facts: distribution_articles
-- Runs in: distribution
-- Needs: SELECT ON dbo.MSarticles
-- Cap: 200000
SELECT TOP (@cap)
       a.publication_id,
       a.article_id AS id,
       a.article AS name,
       a.source_owner AS source_schema,
       a.source_object AS source_name,
       COALESCE(a.destination_owner, a.source_owner) AS destination_schema,
       COALESCE(a.destination_object, a.source_object) AS destination_name
FROM dbo.MSarticles AS a
ORDER BY a.publication_id, a.article_id;
