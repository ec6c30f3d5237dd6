-- Purpose: How far each replica of each availability database has hardened the log.
-- Facts: availability_replicas
-- Runs in: server
-- Needs: VIEW SERVER STATE, VIEW ANY DEFINITION
-- Cap: 10000
SELECT TOP (@cap)
       d.database_id,
       g.name AS group_name,
       l.dns_name AS listener,
       l.port AS listener_port,
       d.is_local,
       s.role_desc AS role,
       r.replica_server_name AS server,
       CASE WHEN r.availability_mode_desc = N'SYNCHRONOUS_COMMIT' THEN 1 ELSE 0 END AS synchronous,
       CASE WHEN s.connected_state_desc = N'DISCONNECTED' THEN 1 ELSE 0 END AS disconnected,
       d.is_suspended AS suspended,
       d.suspend_reason_desc AS suspend_reason,
       d.synchronization_state_desc AS state,
       d.log_send_queue_size * 1024 AS send_queue_bytes,
       d.last_hardened_time AS last_hardened,
       d.last_commit_time AS last_commit
FROM sys.dm_hadr_database_replica_states AS d
LEFT JOIN sys.availability_groups AS g ON g.group_id = d.group_id
LEFT JOIN sys.availability_replicas AS r ON r.replica_id = d.replica_id
LEFT JOIN sys.dm_hadr_availability_replica_states AS s ON s.replica_id = d.replica_id
OUTER APPLY (SELECT TOP (1) a.dns_name, a.port
             FROM sys.availability_group_listeners AS a
             WHERE a.group_id = d.group_id
             ORDER BY a.dns_name) AS l
ORDER BY d.database_id, r.replica_server_name;
