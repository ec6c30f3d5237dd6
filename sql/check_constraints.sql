-- Purpose: The check constraints. Only those that hold replication's identity ranges come with their text.
-- Facts: constraints
-- Runs in: database
-- Needs: VIEW DEFINITION
-- Cap: 200000
SELECT TOP (@cap)
       k.parent_object_id AS object_id,
       k.name,
       CASE WHEN k.name LIKE N'repl[_]identity[_]range%' THEN k.definition END AS definition,
       k.is_not_for_replication AS not_for_replication,
       k.is_disabled AS disabled
FROM sys.check_constraints AS k
ORDER BY k.object_id
OPTION (MAXDOP 1);
