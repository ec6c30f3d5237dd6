-- Purpose: Whether the SQL Server Agent service is running.
-- Facts: agent_service
-- Runs in: server
-- Needs: VIEW SERVER STATE
-- If exists: sys.dm_server_services

-- The service's name is localized, and its program's is not.
SELECT s.servicename AS name,
       s.status,
       s.startup_type AS startup
FROM sys.dm_server_services AS s
WHERE UPPER(s.filename) LIKE N'%SQLAGENT%' OR s.servicename LIKE N'SQL Server Agent%';
