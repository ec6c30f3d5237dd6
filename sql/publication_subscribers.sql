-- Purpose: Who subscribes to each transactional or snapshot publication, without the virtual placeholders.
-- Facts: publication_subscribers
-- Runs in: database
-- Needs: SELECT ON dbo.syssubscriptions, SELECT ON dbo.sysarticles, SELECT ON dbo.sysschemaarticles
-- Cap: 100000

-- A publication of only views, procedures or functions has no row in sysarticles.
SELECT DISTINCT TOP (@cap)
       a.pubid AS publication_id,
       s.srvname AS subscriber_server,
       s.dest_db AS subscriber_database
FROM dbo.syssubscriptions AS s
JOIN (SELECT t.artid, t.pubid FROM dbo.sysarticles AS t
      UNION ALL
      SELECT c.artid, c.pubid FROM dbo.sysschemaarticles AS c) AS a ON a.artid = s.artid
WHERE s.srvid >= 0
ORDER BY a.pubid, s.srvname, s.dest_db;
