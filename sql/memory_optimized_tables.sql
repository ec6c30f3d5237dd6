-- Purpose: The tables that take no locks, and so need no lock hints.
-- Facts: tables
-- Runs in: database
-- Needs: VIEW DEFINITION
-- Since: 2014
SELECT t.object_id
FROM sys.tables AS t
WHERE t.is_memory_optimized = 1
OPTION (MAXDOP 1);
