-- Purpose: The synonyms, so that code can be followed through them.
-- Facts: synonyms
-- Runs in: database
-- Needs: VIEW DEFINITION
-- Cap: 50000
SELECT TOP (@cap)
       s.name AS name_schema,
       y.name AS name_name,
       y.base_object_name AS target
FROM sys.synonyms AS y
JOIN sys.schemas AS s ON s.schema_id = y.schema_id
ORDER BY y.object_id
OPTION (MAXDOP 1);
