-- Purpose: The tables in each merge publication.
-- Facts: merge_articles
-- Runs in: database
-- Needs: SELECT ON dbo.sysmergearticles, VIEW DEFINITION
-- Cap: 100000
SELECT TOP (@cap)
       a.pubid AS publication_id,
       a.artid AS id,
       a.name,
       s.name AS table_schema,
       t.name AS table_name,
       a.upload_options AS download_only,
       CASE WHEN a.identity_support = 1 THEN a.[range] END AS range_size
FROM dbo.sysmergearticles AS a
JOIN sys.tables AS t ON t.object_id = a.objid
JOIN sys.schemas AS s ON s.schema_id = t.schema_id
ORDER BY a.name;
