-- Purpose: The jobs of replication and change data capture, and whether each is running.
--   A step's command is read for a few switches and arguments, and is never kept.
-- Facts: jobs
-- Runs in: msdb
-- Needs: SELECT ON dbo.sysjobs, SELECT ON dbo.sysjobsteps, SELECT ON dbo.sysjobactivity,
--   SELECT ON dbo.syssessions, SELECT ON dbo.sysjobservers
-- Cap: 20000

-- Activity from earlier sessions of SQL Server Agent has no stop date, and only looks as if it were running.
SELECT TOP (@cap)
       j.job_id AS id,
       j.name,
       j.enabled,
       j.category_id,
       j.date_created AS created,
       s.subsystem,
       s.database_name,
       CAST(s.command AS nvarchar(4000)) AS step_command,
       a.start_execution_date AS started,
       a.stop_execution_date AS stopped,
       o.last_run_outcome,
       o.last_run_date,
       o.last_run_time,
       o.last_run_duration
FROM dbo.sysjobs AS j
LEFT JOIN dbo.sysjobsteps AS s
       ON s.job_id = j.job_id
      AND (LOWER(s.subsystem) IN (N'distribution', N'logreader', N'snapshot', N'merge', N'queuereader')
           OR j.category_id IN (11, 12, 16, 17)
           OR LOWER(s.command) LIKE N'%sp_ms%_cleanup%'
           OR LOWER(s.command) LIKE N'%sp_expired_subscription_cleanup%'
           OR LOWER(s.command) LIKE N'%sp_replication_agent_checkup%'
           OR LOWER(s.command) LIKE N'%sp_mscdc_capture_job%'
           OR LOWER(s.command) LIKE N'%sp_cdc_scan%')
LEFT JOIN dbo.sysjobactivity AS a
       ON a.job_id = j.job_id
      AND a.session_id = (SELECT MAX(n.session_id) FROM dbo.syssessions AS n)
LEFT JOIN dbo.sysjobservers AS o
       ON o.job_id = j.job_id AND o.server_id = 0
WHERE j.category_id BETWEEN 10 AND 19 OR s.job_id IS NOT NULL
ORDER BY j.name, j.job_id, s.step_id;
