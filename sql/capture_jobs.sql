-- Purpose: The job that runs change data capture for each database.
-- Facts: cdc_jobs
-- Runs in: msdb
-- Needs: SELECT ON dbo.cdc_jobs, SELECT ON dbo.sysjobs
-- If exists: dbo.cdc_jobs
SELECT c.database_id,
       j.job_id AS id,
       j.name,
       CASE WHEN c.continuous = 0 THEN 1 ELSE 0 END AS one_shot
FROM dbo.cdc_jobs AS c
JOIN dbo.sysjobs AS j ON j.job_id = c.job_id
WHERE c.job_type = N'capture';
