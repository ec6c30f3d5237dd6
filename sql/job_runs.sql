-- Purpose: How the last few steps and runs of each replication job ended.
-- Facts: job_runs
-- Runs in: msdb
-- Needs: SELECT ON dbo.sysjobs, SELECT ON dbo.sysjobhistory
-- Cap: 120000

-- @others lists the replication jobs that someone has moved to another category.
SELECT TOP (@cap)
       j.job_id,
       h.step_id,
       h.run_status,
       h.run_date,
       h.run_time,
       h.run_duration,
       h.sql_message_id,
       CASE WHEN h.run_status IN (0, 2) THEN CAST(h.message AS nvarchar(1000)) END AS message
FROM dbo.sysjobs AS j
CROSS APPLY (SELECT TOP (6) x.instance_id, x.step_id, x.run_status, x.run_date, x.run_time,
                    x.run_duration, x.sql_message_id, x.message
             FROM dbo.sysjobhistory AS x
             WHERE x.job_id = j.job_id AND x.run_status <> 4
             ORDER BY x.instance_id DESC) AS h
WHERE j.category_id BETWEEN 10 AND 19 OR CHARINDEX(CAST(j.job_id AS nvarchar(36)), @others) > 0
ORDER BY j.job_id, h.instance_id DESC;
