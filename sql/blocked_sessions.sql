-- Purpose: Who is waiting for whom. No statement text is read.
-- Facts: blocked_sessions
-- Runs in: server
-- Needs: VIEW SERVER STATE
-- Cap: 5000
SELECT TOP (@cap)
       s.session_id AS id,
       s.program_name AS program,
       s.login_name AS login,
       s.host_name AS host,
       DB_NAME(ISNULL(r.database_id, s.database_id)) AS [database],
       CASE WHEN r.session_id IS NULL THEN 1 ELSE 0 END AS sleeping,
       r.blocking_session_id AS blocked_by,
       r.wait_type,
       r.wait_time AS wait_millis
FROM sys.dm_exec_sessions AS s
LEFT JOIN sys.dm_exec_requests AS r ON r.session_id = s.session_id
WHERE r.blocking_session_id <> 0 AND r.blocking_session_id <> r.session_id
   OR s.session_id IN (SELECT w.blocking_session_id
                       FROM sys.dm_exec_requests AS w
                       WHERE w.blocking_session_id <> w.session_id)
ORDER BY s.session_id;
