-- Purpose: The linked server through which a publisher reaches its distributor.
-- Facts: distributor_link
-- Runs in: server
SELECT s.data_source
FROM sys.servers AS s
WHERE s.is_distributor = 1;
