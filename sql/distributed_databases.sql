-- Purpose: The published databases that this distribution database serves.
-- Facts: distribution_databases
-- Runs in: distribution
-- Needs: SELECT ON dbo.MSpublisher_databases
SELECT d.id,
       d.publisher_id,
       d.publisher_db
FROM dbo.MSpublisher_databases AS d
ORDER BY d.id;
