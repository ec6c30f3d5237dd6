-- Purpose: Since when the listed maintenance jobs have been failing.
-- Facts: job_runs
-- Runs in: msdb
-- Needs: SELECT ON dbo.sysjobs, SELECT ON dbo.sysjobhistory
SELECT j.job_id,
       good.run_date AS success_date,
       good.run_time AS success_time,
       bad.run_date AS failure_date,
       bad.run_time AS failure_time
FROM dbo.sysjobs AS j
OUTER APPLY (SELECT TOP (1) h.instance_id, h.run_date, h.run_time
             FROM dbo.sysjobhistory AS h
             WHERE h.job_id = j.job_id AND h.step_id = 0 AND h.run_status = 1
             ORDER BY h.instance_id DESC) AS good
CROSS APPLY (SELECT TOP (1) h.run_date, h.run_time
             FROM dbo.sysjobhistory AS h
             WHERE h.job_id = j.job_id AND h.instance_id > ISNULL(good.instance_id, 0) AND h.run_status = 0
             ORDER BY h.run_date, h.run_time) AS bad
WHERE CHARINDEX(CAST(j.job_id AS nvarchar(36)), @jobs) > 0;
